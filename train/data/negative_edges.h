#pragma once

/// \file
/// Pairs that a graph does not link, as negative examples for link prediction and recommenders.
///
/// Each is drawn independently, so one may repeat. It costs a binary search, however dense the
/// graph is. The results are Long, and on the graph's device.

#include <cstdint>

#include "lacuna/autograd/generator.h"
#include "lacuna/autograd/tensor.h"

namespace lacuna::data {

/// The options of negative_edges() and negative_neighbors().
struct NegativeOptions {
  /// Whether a square matrix's diagonal may be drawn. Set it if the rows and the columns are
  /// different things, such as users and items.
  bool self_loops = false;
};

/// Draws `count` positions, uniformly among those at which a sparse matrix stores nothing. The
/// result has shape [2, count]: the rows, and then the columns.
Tensor negative_edges(const Tensor& graph, int64_t count, const NegativeOptions& options = {},
                      const Generator& generator = default_generator());

/// Draws, for each of a vector of rows, one column uniformly among those that the row does not
/// store. It is an error if there is none.
Tensor negative_neighbors(const Tensor& graph, const Tensor& rows,
                          const NegativeOptions& options = {},
                          const Generator& generator = default_generator());

}  // namespace lacuna::data
