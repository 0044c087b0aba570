#include "lacuna/autograd/internal/extreme_rows.h"

#include <array>

#include "lacuna/autograd/internal/masks.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/reductions.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/narrowing.h"

namespace lacuna::internal {
namespace {

// The gradients of the weights and of x.
struct Derivative {
  std::array<Tensor, 2> operator()(Grad g, Wanted wanted, Saved weights, Saved x,
                                   Saved extremes) const {
    const int64_t entries = matrix.entries.count();
    if (GradMode::is_enabled() || entries == 0 || x.numel() == 0 ||
        dense::index_dtype(entries) != kInt)
      return composed(g, weights, x, extremes);
    const sparse::ExtremeGradients gradients(
        matrix, weights.defined() ? dense_of(op, weights) : DenseTensor(), dense_of(op, x),
        dense_of(op, extremes), dense_of(op, g), ties);
    return {wanted[0] ? Tensor(gradients.of_weights()) : Tensor(),
            !wanted[1]                            ? Tensor()
            : gradient == GradientLayout::kSparse ? Tensor(gradients.of_used_rows())
                                                  : Tensor(gradients.of_x())};
  }

  // The same gradients from recorded operations, so that they can be differentiated again. It needs
  // a row of memory for each entry.
  std::array<Tensor, 2> composed(Grad g, Saved weights, Saved x, Saved extremes) const {
    const Groups& rows = matrix.row_groups();
    const Groups& columns = matrix.entries.groups(matrix.transposed ? 0 : 1);
    const Dims per_entry = concat(rows.members(), Dims(x.dim() - 1, 1));
    const auto at_entries = [&](const Tensor& y) {
      return spread(rows, take_distinct(y, rows.keys()));
    };

    const Tensor taken = unrounded(take(x, matrix.column_of_each(), 0, gradient));
    const Tensor factors = weights.defined() ? unrounded(weights).reshape(per_entry) : *Operand(1);
    Tensor won = constant(op, factors) * constant(op, taken) == at_entries(extremes);
    if (ties == Ties::kFirstWins) {
      const Tensor places = arange(rows.members(), x.device()).view(per_entry);
      won = places ==
            spread(rows, extreme_of_groups(Fold::kMin, rows, where(won, places, rows.members())));
    }
    const Tensor winners = spread(rows, sum_groups(rows, won.to(kLong)).clamp_min(1));
    const Tensor shares = where(won, at_entries(unmasked(unrounded(g), extremes)) / winners, 0);

    const Tensor used_rows = sum_groups(columns, weigh(shares, factors));
    return {weights.defined() ? sum_to_size(weigh(shares, taken), per_entry).flatten() : Tensor(),
            gradient == GradientLayout::kSparse
                ? make_sparse(row_sparsity(columns.keys(), x.size(0)), used_rows)
                : put_distinct(used_rows, columns.keys(), x.size(0))};
  }

  const char* op;
  sparse::Matrix matrix;
  GradientLayout gradient;
  Ties ties;
};

}  // namespace

Tensor extreme_of_rows(const char* op, Fold fold, const sparse::Matrix& matrix,
                       const Tensor& weights, const Tensor& x, GradientLayout gradient, Ties ties) {
  const Tensor extremes(sparse::extreme_of_rows(
      fold, matrix, weights.defined() ? dense_of(op, weights) : DenseTensor(), dense_of(op, x)));
  return record_jointly(op, dense::narrowed(op, dense_of(op, extremes), x.dtype()), {weights, x},
                        Derivative{op, matrix, gradient, ties}, weights, x, extremes);
}

}  // namespace lacuna::internal
