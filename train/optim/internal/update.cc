#include "lacuna/train/optim/internal/update.h"

#include <span>
#include <string_view>
#include <utility>

#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/sparse/algebra/convert.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/rows.h"
#include "lacuna/tensor/dense/views.h"
#include "lacuna/tensor/kernels/hashing.h"

namespace lacuna::optim {
namespace {

// A parameter's rows are those of its stored numbers, so each entry of a sparse one is a row.
Tensor as_matrix_of_rows(const DenseTensor& x) {
  return Tensor(
      dense::reshape(x, x.dim() == 0 ? Dims{1, 1} : Dims{x.size(0), product(x.sizes().slice(1))}));
}

}  // namespace

Update::Update(std::string_view op, const Recipe& recipe, const Tensor& parameter, size_t number,
               const Tensor& grad, ParameterState& state)
    : recipe_(recipe),
      parameter_(value_of(op, parameter).stored()),
      state_(&state),
      rounding_seed_(static_cast<uint32_t>(fn::hash(fn::hash(0, number), state.steps)) | 1U) {
  if (!state.fits(recipe, value_of(op, parameter)))
    refitted_ = state.fitted(op, recipe, value_of(op, parameter));

  // A new velocity starts as the gradient, undamped.
  if (auto* rule = std::get_if<fn::Momentum>(&recipe_.rule); rule && state.tensors.empty())
    rule->gradient_weight = 1;

  // A sparse parameter's gradient has its pattern, so the two are updated as their values.
  gradient_ = grad.is_sparse() && !parameter.is_sparse()
                  ? sparse::as_rows(sparse_of(op, grad))
                  : dense::RowGradient{dense::contiguous(value_of(op, grad).stored()), {}};
  if (recipe.rows == Recipe::Rows::kNonZero && !parameter.is_meta()) drop_zero_rows();
  if (recipe.has_one_sum_for_each_row) scale_by_row_sums(std::get<fn::Adagrad>(recipe.rule));

  if (!parameter_.is_contiguous() && gradient_.rows.defined() &&
      recipe_.rows != Recipe::Rows::kAll) {
    gather_rows();
  } else {
    working_ = dense::contiguous(parameter_);
  }
}

void Update::drop_zero_rows() {
  const Tensor rows = as_matrix_of_rows(gradient_.values);
  const DenseTensor moving = dense::true_positions(dense_of("step", rows.abs().sum(1) != 0));
  if (moving.numel() == rows.size(0)) return;
  gradient_ = {dense::take_rows(dense_of("step", rows), moving),
               gradient_.rows.defined() ? dense::take_rows(gradient_.rows, moving) : moving};
}

void Update::scale_by_row_sums(const fn::Adagrad& rule) {
  const DenseTensor& sums = states()[0];
  Tensor rows = as_matrix_of_rows(gradient_.values).to(sums.dtype());
  if (rule.weight_decay != 0) {
    if (gradient_.rows.defined())
      rows = internal::put_distinct(rows, std::exchange(gradient_.rows, {}), sums.numel());
    rows = rows.add(as_matrix_of_rows(parameter_), rule.weight_decay);
  }
  const Tensor squares = rows.square().mean(1);
  const Tensor scale =
      (internal::take_distinct(Tensor(sums), gradient_.rows) + squares).sqrt() + rule.eps;
  row_squares_ = dense_of("step", squares);
  gradient_.values =
      dense_of("step", (rows / where(scale == 0, 1, scale).unsqueeze(1)).contiguous());
  recipe_ = {fn::Descent{rule.rate, 0}, Recipe::Rows::kWithGradient};
}

void Update::gather_rows() {
  working_ = dense::take_rows(parameter_, gradient_.rows);
  gathered_ = {{}, dense::places_of_rows(parameter_, gradient_.rows)};
  for (size_t s = 0; s < recipe_.state_names.size(); ++s)
    gathered_->states.push_back(dense::take_rows(states()[s], gradient_.rows));
}

void Update::apply() {
  if (refitted_) *state_ = std::move(*refitted_);
  refitted_.reset();
  if (row_squares_.defined())
    dense::update(fn::Accumulate(), states()[0], {}, {row_squares_, gradient_.rows}, false);

  if (gathered_) {
    dense::update(recipe_.rule, working_, gathered_->states, {gradient_.values, {}},
                  /*all_rows=*/false, rounding_seed_);
    dense::put_at_places(parameter_, working_, gathered_->places);
    for (size_t s = 0; s < gathered_->states.size(); ++s)
      dense::put_rows_into(states()[s], gathered_->states[s], gradient_.rows);
  } else {
    dense::update(recipe_.rule, working_, std::span(states()).first(recipe_.state_names.size()),
                  gradient_, recipe_.rows == Recipe::Rows::kAll, rounding_seed_);
    if (!parameter_.is_contiguous()) dense::copy_into(parameter_, working_);
  }
  parameter_.storage()->mark_written();
  ++state_->steps;
}

}  // namespace lacuna::optim
