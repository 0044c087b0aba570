#include "lacuna/sparse/algebra/solvers.h"

#include <memory>
#include <optional>
#include <string_view>

#include "lacuna/sparse/algebra/launch.h"
#include "lacuna/sparse/algebra/products.h"
#include "lacuna/sparse/eigen/factorize.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/launch.h"
#include "lacuna/tensor/dense/map.h"
#include "lacuna/tensor/runtime/host/block_cache.h"

namespace lacuna::sparse {

namespace {

constexpr int64_t kLargeSystem = 100'000;

// It must not hold the whole pattern, which owns it: that would be a reference cycle.
struct TrianglePlan final : Plan {
  TrianglePlan(const Pattern& whole, bool upper, bool strict) {
    constexpr std::string_view kOp = "solve_triangular";
    const DenseTensor& lesser = whole.coordinate(upper ? 0 : 1);
    const DenseTensor& greater = whole.coordinate(upper ? 1 : 0);
    diagonal = kept(dense::true_positions(dense::map<fn::Equal>(kOp, lesser, greater)));
    const DenseTensor inside =
        dense::true_positions(strict ? dense::map<fn::Less>(kOp, lesser, greater)
                                     : dense::map<fn::LessEqual>(kOp, lesser, greater));
    if (inside.numel() == whole.count()) return;
    entries = kept(inside);
    part = whole.subset(inside);
  }

  std::optional<Pattern> part;
  DenseTensor entries;
  DenseTensor diagonal;
};

}  // namespace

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
  // Eigen's workspace is hundreds of bytes for each row, and cannot come from our cache of idle
  // blocks, so release those first.
  if (size > kLargeSystem) cpu::BlockCache::instance().release_idle(/*forget_peak=*/false);
  return (positive_definite ? factorize_cholesky : factorize_lu)(pattern,
                                                                 dense::contiguous(values));
}

Solver triangular_solver(const Pattern& pattern, const DenseTensor& values, bool upper) {
  return [=](const DenseTensor& right, bool transposed) {
    const Matrix matrix = {pattern, transposed};
    const EntryList entries = by_row(matrix);
    const DenseTensor weights = dense::contiguous(weights_by_row(matrix, values));
    DenseTensor out = right.new_empty(right.sizes());
    const Launch launch("solve_triangular", right.device());
    const CsrArrays arrays(entries, common_index_dtype(entries));
    backend_of(launch).solve_triangular({.out = launch.write(out),
                                         .right = launch.read(right),
                                         .matrix = arrays.read(launch, launch.read(weights)),
                                         .width = right.size(1),
                                         .upper = upper != transposed});
    return out;
  };
}

Triangle triangle_of(const Pattern& whole, bool upper, bool strict) {
  return whole.plans().with_plan(
      {.purpose = upper ? "upper triangle" : "lower triangle", .width = strict ? 0 : 1},
      [&] { return std::make_unique<TrianglePlan>(whole, upper, strict); },
      [&](const TrianglePlan& plan) {
        return Triangle{plan.part.value_or(whole), plan.entries, plan.diagonal};
      });
}

}  // namespace lacuna::sparse
