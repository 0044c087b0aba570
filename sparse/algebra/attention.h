#pragma once

// Attention along the entries of a pattern, as AttentionArgs defines it.

#include "lacuna/sparse/algebra/products.h"

namespace lacuna::sparse {

/// The operands are all Float or all Double, on the pattern's device. Queries, keys and values are
/// [batch, heads, rows, width]. The bias and the dropout factors are [batch, heads, entries], in
/// the order of the matrix's weights, or undefined.
struct Attention {
  Matrix matrix;
  DenseTensor queries;
  DenseTensor keys;
  DenseTensor values;
  DenseTensor bias;
  DenseTensor dropout;
  double scale;
};

struct Attended {
  DenseTensor result;  // with its heads inside its rows in memory, if the values have that order
  DenseTensor statistics;
};

Attended attend(const Attention& attention);

struct AttentionGradients {
  DenseTensor queries;
  DenseTensor keys;
  DenseTensor values;
  DenseTensor bias;  // undefined unless it is wanted
};

AttentionGradients attention_gradients(const Attention& attention, const Attended& attended,
                                       const DenseTensor& gradient, bool wants_bias);

}  // namespace lacuna::sparse
