#include "lacuna/sparse/algebra/solvers.h"

#include <memory>
#include <optional>
#include <string_view>

#include "lacuna/sparse/algebra/launch.h"
#include "lacuna/sparse/algebra/products.h"
#include "lacuna/sparse/direct/factorize.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/launch.h"
#include "lacuna/tensor/dense/map.h"

namespace lacuna::sparse {

namespace {

struct SymmetryPlan final : Plan {
  explicit SymmetryPlan(const Pattern& pattern) : holds(pattern.equals(pattern.transposed())) {}

  bool holds;
};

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

Solver direct_solver(const char* op, const Pattern& pattern, const DenseTensor& values,
                     bool positive_definite) {
  const int64_t size = pattern.sizes()[0];
  for (const int64_t dim : {0, 1}) {
    const DenseTensor& occupied = pattern.groups(dim).keys();
    if (occupied.numel() == size) continue;
    const int64_t empty = first_where(
        occupied.numel(), [&](int64_t i) { return dense::item(occupied, i).to<int64_t>() > i; });
    fail(op, "the matrix is singular: ", dim == 0 ? "row " : "column ", empty, " has no entries");
  }
  return (positive_definite ? factorize_cholesky : factorize_lu)(op, pattern,
                                                                 dense::contiguous(values));
}

bool is_symmetric(const Pattern& pattern) {
  return pattern.plans()
      .shared_plan({"symmetry"}, [&] { return std::make_shared<SymmetryPlan>(pattern); })
      ->holds;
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
