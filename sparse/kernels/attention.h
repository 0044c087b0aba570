#pragma once

// The arguments of attention along the entries of a pattern, for every batch and head at once.

#include <cstdint>

#include "lacuna/tensor/kernels/memory.h"

namespace lacuna {

/// One head of one batch.
struct Plane {
  int64_t batch;
  int64_t head;
};

/// A [batch, heads, rows, width] array of Float or Double, whose rows are contiguous.
template <class Elements>
struct ByHead {
  LACUNA_PORTABLE bool is_given() const { return elements.data != nullptr; }

  template <class T>
  LACUNA_PORTABLE auto* row(Plane plane, int64_t number) const {
    return elements.template as<T>() + plane.batch * batch_stride + plane.head * head_stride +
           number * row_stride;
  }

  Elements elements = {};
  int64_t batch_stride = 0;
  int64_t head_stride = 0;
  int64_t row_stride = 0;
};

/// What is kept of each query, from which backward computes its weights again:
/// weight = exp(score - shift) · norm. Backward appends the dot product of its result and gradient.
enum Statistic : uint8_t { kShift, kNorm, kOverlap };

enum class AttentionPass : uint8_t {
  kForward,  // for each query, its result and its statistics
  kKeys,     // for each key, the gradients of that key and its value, and of its entries' scores
  kQueries,  // for each query, its gradient
};

/// score = scale · query·key + bias, and result = Σ softmax(score) · dropout · value, over the
/// entries of a query. A query whose scores are all −∞, or that has none, gets zeros.
///
/// The pattern is listed by key for kKeys, and otherwise by query. Without a key width there are no
/// queries and keys, and the scores are the bias.
struct AttentionArgs {
  LACUNA_PORTABLE Plane plane(int64_t number) const { return {number / heads, number % heads}; }

  AttentionPass pass;
  IndexInput offsets;
  IndexInput others;  // for each entry, the row at its other end
  IndexInput order;   // where it is in the arrays that this pass reads for each entry
  int64_t rows;
  int64_t entries;
  int64_t batch;
  int64_t heads;
  int64_t key_width;
  int64_t value_width;
  double scale;

  ByHead<Input> queries;
  ByHead<Input> keys;
  ByHead<Input> values;
  ByHead<Input> bias;      // optional; a row is one number for an entry
  ByHead<Input> dropout;   // likewise
  ByHead<Input> gradient;  // of the result

  ByHead<Output> statistics;
  ByHead<Output> slopes;       // the gradient of each score, in the order in which kKeys lists them
  ByHead<Output> like_keys;    // the gradient of the keys or of the queries
  ByHead<Output> like_values;  // the result, or the gradient of the values
};

}  // namespace lacuna
