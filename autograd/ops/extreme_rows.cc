#include "lacuna/autograd/ops/extreme_rows.h"

#include <array>

#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/masks.h"
#include "lacuna/autograd/ops/reductions.h"
#include "lacuna/tensor/ops/indices.h"
#include "lacuna/tensor/ops/narrowing.h"

namespace lacuna::ops {
namespace {

// The gradients of the weights and of x.
struct Derivative {
  std::array<Tensor, 2> operator()(Grad g, Wanted wanted, Saved weights, Saved x,
                                   Saved extremes) const {
    const int64_t entries = matrix.entries.count();
    if (GradMode::is_enabled() || entries == 0 || x.numel() == 0 ||
        dense::index_dtype(entries) != kInt)
      return composed(g, weights, x, extremes);
    const sparse::ExtremeGradients gradients(matrix,
                                             weights.defined() ? weights.dense(op) : DenseTensor(),
                                             x.dense(op), extremes.dense(op), g.dense(op), ties);
    return {wanted[0] ? Tensor(gradients.of_weights()) : Tensor(),
            !wanted[1]                         ? Tensor()
            : gradient == RowGradient::kSparse ? Tensor(gradients.of_used_rows())
                                               : Tensor(gradients.of_x())};
  }

  // This form can be differentiated again, and stores a row for each entry.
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
            gradient == RowGradient::kSparse
                ? make_sparse(row_sparsity(columns.keys(), x.size(0)), used_rows)
                : put_distinct(used_rows, columns.keys(), x.size(0))};
  }

  const char* op;
  sparse::Matrix matrix;
  RowGradient gradient;
  Ties ties;
};

}  // namespace

Tensor extreme_of_rows(const char* op, Fold fold, const sparse::Matrix& matrix,
                       const Tensor& weights, const Tensor& x, RowGradient gradient, Ties ties) {
  const Tensor extremes(sparse::extreme_of_rows(
      fold, matrix, weights.defined() ? weights.dense(op) : DenseTensor(), x.dense(op)));
  return record_jointly(op, dense::narrowed(op, extremes.dense(op), x.dtype()), {weights, x},
                        Derivative{op, matrix, gradient, ties}, weights, x, extremes);
}

}  // namespace lacuna::ops
