#include "lacuna/sparse/eigen/minimum_degree.h"

#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>

namespace lacuna::sparse {

std::vector<int32_t> minimum_degree_order(const Adjacency& graph) {
  const int32_t size = graph.size();
  // Eigen wants the diagonal too, and values that it does not read.
  Eigen::SparseMatrix<int8_t> lower(size, size);
  lower.resizeNonZeros(std::ssize(graph.targets) / 2 + size);
  int32_t count = 0;
  for (int32_t vertex = 0; vertex < size; ++vertex) {
    lower.innerIndexPtr()[count++] = vertex;
    for (const int32_t other : graph[vertex]) {
      if (other > vertex) lower.innerIndexPtr()[count++] = other;
    }
    lower.outerIndexPtr()[vertex + 1] = count;
  }
  lower.coeffs().setOnes();
  Eigen::AMDOrdering<int32_t>::PermutationType order;
  Eigen::AMDOrdering<int32_t>()(lower.selfadjointView<Eigen::Lower>(), order);
  return {order.indices().begin(), order.indices().end()};
}

}  // namespace lacuna::sparse
