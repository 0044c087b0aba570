#include "lacuna/sparse/ops/solvers.h"

#include "lacuna/sparse/backend.h"
#include "lacuna/sparse/cpu/eigen/factorize.h"
#include "lacuna/sparse/ops/products.h"
#include "lacuna/tensor/cpu/block_cache.h"
#include "lacuna/tensor/launch.h"
#include "lacuna/tensor/ops/copy.h"

namespace lacuna::sparse {

constexpr int64_t kLargeSystem = 100'000;

Solver direct_solver(const Pattern& pattern, const DenseTensor& values, bool positive_definite) {
  const int64_t size = pattern.sizes()[0];
  for (const int64_t dim : {0, 1}) {
    const DenseTensor& occupied = pattern.groups(dim).keys();
    if (occupied.numel() == size) continue;
    const int64_t empty = first_where(
        occupied.numel(), [&](int64_t i) { return dense::item(occupied, i).to<int64_t>() > i; });
    fail("solve", "the matrix is singular: ", dim == 0 ? "row " : "column ", empty,
         " has no entries");
  }
  // Eigen cannot reuse idle blocks, and its workspace is hundreds of bytes for each row.
  if (size > kLargeSystem) cpu::BlockCache::instance().release_idle(/*forget_peak=*/false);
  return (positive_definite ? cpu::factorize_cholesky : cpu::factorize_lu)(
      pattern, dense::contiguous(values));
}

Solver triangular_solver(const Pattern& pattern, const DenseTensor& values, bool upper) {
  return [=](const DenseTensor& right, bool transposed) {
    const Matrix matrix = {pattern, transposed};
    const EntryList entries = by_row(matrix);
    const DenseTensor weights = dense::contiguous(weights_by_row(matrix, values));
    DenseTensor out = right.new_empty(right.sizes());
    const Launch launch("solve_triangular", right.device());
    sparse_backend_for(right.device().type())
        .solve_triangular({launch.write(out), launch.read(right), &entries, launch.read(weights),
                           right.size(1), upper != transposed});
    return out;
  };
}

}  // namespace lacuna::sparse
