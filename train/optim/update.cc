#include "lacuna/train/optim/update.h"

#include <span>
#include <string_view>
#include <utility>

#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/primitives.h"
#include "lacuna/sparse/ops/convert.h"
#include "lacuna/tensor/ops/copy.h"
#include "lacuna/tensor/ops/indices.h"
#include "lacuna/tensor/ops/rows.h"
#include "lacuna/tensor/ops/views.h"

namespace lacuna::optim {
namespace {

// A parameter's rows are those of its stored numbers, so each entry of a sparse one is a row.
Tensor as_matrix_of_rows(const DenseTensor& x) {
  return Tensor(
      dense::reshape(x, x.dim() == 0 ? Dims{1, 1} : Dims{x.size(0), product(x.sizes().slice(1))}));
}

}  // namespace

Dims state_sizes(const Plan& plan, const Tensor& parameter) {
  const IntArrayRef sizes = parameter.value("step").stored().sizes();
  if (!plan.has_one_sum_for_each_row) return sizes.dims();
  return {sizes.empty() ? 1 : sizes[0]};
}

Update::Update(std::string_view op, const Plan& plan, const Tensor& parameter, const Tensor& grad,
               ParameterState& state)
    : plan_(plan),
      parameter_(parameter.value(op).stored()),
      working_(dense::contiguous(parameter_)),
      state_(&state) {
  const Dims sizes = state_sizes(plan, parameter);
  const DType dtype = compute_dtype(parameter_.dtype());
  for (DenseTensor& tensor : state.tensors) {
    if (tensor.sizes() != sizes)
      fail(op, "a parameter has changed from shape ", tensor.sizes(), " to ", IntArrayRef(sizes),
           " since the last step");
    if (tensor.dtype() != dtype || tensor.device() != parameter_.device())
      tensor = dense::to_device(dense::cast(tensor, dtype), parameter_.device());
  }
  while (state.tensors.size() < plan.state_names.size()) {
    state.tensors.push_back(dense::full(sizes, plan.initial_state, dtype, parameter_.device()));
  }

  // A sparse parameter's gradient has its pattern, so the two are updated as their values.
  gradient_ = grad.is_sparse() && !parameter.is_sparse()
                  ? sparse::as_rows(grad.sparse(op))
                  : dense::RowGradient{dense::contiguous(grad.value(op).stored()), {}};
  if (plan.rows == Plan::Rows::kNonZero && !parameter.is_meta()) drop_zero_rows();
  if (plan.has_one_sum_for_each_row) scale_by_row_sums(std::get<fn::Adagrad>(plan.rule));
}

void Update::drop_zero_rows() {
  const Tensor rows = as_matrix_of_rows(gradient_.values);
  const DenseTensor moving = dense::true_positions((rows.abs().sum(1) != 0).dense("step"));
  if (moving.numel() == rows.size(0)) return;
  gradient_ = {dense::take_rows(rows.dense("step"), moving),
               gradient_.rows.defined() ? dense::take_rows(gradient_.rows, moving) : moving};
}

void Update::scale_by_row_sums(const fn::Adagrad& rule) {
  const DenseTensor& sums = state_->tensors[0];
  Tensor rows = as_matrix_of_rows(gradient_.values).to(sums.dtype());
  if (rule.weight_decay != 0) {
    if (gradient_.rows.defined())
      rows = ops::put_distinct(rows, std::exchange(gradient_.rows, {}), sums.numel());
    rows = rows.add(as_matrix_of_rows(working_), rule.weight_decay);
  }
  const Tensor squares = rows.square().mean(1);
  const Tensor scale =
      (ops::take_distinct(Tensor(sums), gradient_.rows) + squares).sqrt() + rule.eps;
  row_squares_ = squares.dense("step");
  gradient_.values = (rows / where(scale == 0, 1, scale).unsqueeze(1)).contiguous().dense("step");
  plan_ = {fn::Descent{rule.rate, 0}, Plan::Rows::kWithGradient};
}

void Update::apply() const {
  if (row_squares_.defined())
    dense::update(fn::Accumulate(), state_->tensors[0], {}, {row_squares_, gradient_.rows}, false);
  dense::update(plan_.rule, working_, std::span(state_->tensors).first(plan_.state_names.size()),
                gradient_, plan_.rows == Plan::Rows::kAll);
  if (!parameter_.is_contiguous()) dense::copy_into(parameter_, working_);
  parameter_.storage()->mark_written();
  ++state_->steps;
}

}  // namespace lacuna::optim
