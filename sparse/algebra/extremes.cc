#include "lacuna/sparse/algebra/extremes.h"

#include <utility>

#include "lacuna/sparse/algebra/launch.h"
#include "lacuna/sparse/algebra/row_fold.h"
#include "lacuna/sparse/kernels/winners.h"
#include "lacuna/tensor/dense/map.h"
#include "lacuna/tensor/dense/rows.h"

namespace lacuna::sparse {
namespace {

constexpr std::string_view kAggregate = "aggregate";

template <fn::WinnerFold R>
DenseTensor fold_winners(RowLists rows, const DenseTensor& weights, const DenseTensor& gathered,
                         const DenseTensor& own, const DenseTensor& target = {}) {
  // Unlike a plain sum, these need contiguous rows in the compute dtype.
  const PickedRows picked(gathered, rows.columns);
  rows.columns = picked.index;
  const RowFold product(std::derived_from<R, fn::Min> ? Fold::kMin : Fold::kSum, rows, weights,
                        picked.rows);
  product.run_on_winners(fn::WinnerFolds::kIndex<R>, own, target);
  return product.out();
}

// A row without a winning term divides by zero here, but no term reads that result.
DenseTensor shared_among_ties(const RowLists& rows, const DenseTensor& weights,
                              const DenseTensor& x, const DenseTensor& extremes,
                              const DenseTensor& gradient) {
  DenseTensor shares = fold_winners<fn::CountWinners>(rows, weights, x, extremes);
  dense::map_into<fn::ShareUnmasked>(kAggregate, shares, gradient, extremes, shares);
  return shares;
}

}  // namespace

DenseTensor extreme_of_rows(Fold fold, const Matrix& matrix, const DenseTensor& weights,
                            const DenseTensor& x) {
  const RowLists rows = RowLists::all(matrix);
  if (rows.entries == 0 || x.numel() == 0) return readable(fold_rows(fold, rows, weights, x));
  const RowFold product(fold, rows, weights, x);
  product.run();
  return product.out();
}

ExtremeGradients::ExtremeGradients(Matrix matrix, DenseTensor weights, DenseTensor x,
                                   const DenseTensor& extremes, const DenseTensor& gradient,
                                   Ties ties)
    : matrix_(std::move(matrix)), weights_(std::move(weights)), x_(std::move(x)), ties_(ties) {
  const RowLists rows = RowLists::all(matrix_);
  if (ties == Ties::kShare) {
    target_ = extremes;
    shares_ = shared_among_ties(rows, weights_, x_, extremes, gradient);
  } else {
    target_ = fold_winners<fn::FirstWinner>(rows, weights_, x_, extremes);
    shares_ = readable(dense::map<fn::Unmasked>(kAggregate, gradient, extremes));
  }
}

DenseTensor ExtremeGradients::of_weights() const {
  const PickedRows x(x_, matrix_.column_of_each());
  const DenseTensor weights = readable(weights_);
  const DenseTensor out = weights.new_empty(weights.sizes());
  const Launch launch(kAggregate, out.device());
  backend_of(launch).sddmm({.out = launch.write(out),
                            .rows = launch.read(matrix_.t().column_of_each()),
                            .columns = launch.read(x.index),
                            .a = launch.read(shares_),
                            .b = launch.read(x.rows),
                            .entries = out.numel(),
                            .width = product(x_.sizes().slice(1)),
                            .pattern = nullptr,
                            .target = launch.read(target_),
                            .weights = launch.read(weights),
                            .by_tag = ties_ == Ties::kFirstWins});
  return out;
}

DenseTensor ExtremeGradients::of_x() const {
  const RowLists columns = RowLists::all(matrix_.t());
  return ties_ == Ties::kShare
             ? fold_winners<fn::SumWhereWon>(columns, weights_, shares_, readable(x_), target_)
             : fold_winners<fn::SumWhereFirst>(columns, weights_, shares_, {}, target_);
}

SparseTensor ExtremeGradients::of_used_rows() const {
  const RowLists columns = RowLists::occupied(matrix_.t());
  const DenseTensor used = matrix_.t().row_groups().keys();
  return {row_sparsity(used, x_.size(0)),
          ties_ == Ties::kShare
              ? fold_winners<fn::SumWhereWon>(columns, weights_, shares_,
                                              readable(dense::take_rows(x_, used)), target_)
              : fold_winners<fn::SumWhereFirst>(columns, weights_, shares_, {}, target_)};
}

DenseTensor extreme_gradient(const Groups& groups, const DenseTensor& x,
                             const DenseTensor& extremes, const DenseTensor& gradient) {
  const DenseTensor terms = readable(x);
  const DenseTensor target = readable(extremes);
  const RowLists members = {groups.members(), groups.members(), {}, groups.membership()};
  return fold_winners<fn::SumWhereWon>(
      members, {}, shared_among_ties(RowLists::of(groups), {}, terms, target, gradient), terms,
      target);
}

}  // namespace lacuna::sparse
