#include "lacuna/train/data/graph_batch.h"

#include <string_view>

#include "lacuna/autograd/internal/sparse_products.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/products.h"
#include "lacuna/autograd/ops/rearrange.h"
#include "lacuna/autograd/ops/sparse.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna::data {

GraphBatch::GraphBatch(const std::vector<Tensor>& graphs) {
  constexpr std::string_view kOp = "GraphBatch";
  if (graphs.empty()) fail(kOp, "there are no graphs");
  std::vector<int64_t> sizes;
  for (const Tensor& graph : graphs) {
    const sparse::Matrix matrix = internal::as_matrix(kOp, graph);
    if (matrix.rows() != matrix.columns())
      fail(kOp, "graph ", sizes.size(), " must be square, but its shape is ", graph.sizes());
    sizes.push_back(matrix.rows());
  }
  graph_ = block_diag(graphs);
  members_ =
      incidence_matrix(repeat_interleave(tensor(sizes, graph_.device())), std::ssize(sizes), kBool);
}

Tensor GraphBatch::graph_of_nodes() const { return members_.indices()[0].clone(); }

Tensor GraphBatch::pool(const Tensor& x, Reduce reduce) const {
  constexpr const char* kOp = "pool";
  const Traced traced(kOp);
  return internal::reduce_neighbors(kOp, internal::as_matrix(kOp, members_), x, reduce);
}

}  // namespace lacuna::data
