#include "lacuna/train/optim/internal/update.h"

#include <span>
#include <string_view>
#include <utility>

#include "lacuna/sparse/algebra/convert.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/map.h"
#include "lacuna/tensor/dense/rows.h"
#include "lacuna/tensor/dense/views.h"
#include "lacuna/tensor/kernels/hashing.h"

namespace lacuna::optim {
namespace {

// A parameter's rows are those of its stored numbers, so each entry of a sparse one is a row.
DenseTensor with_rows(const DenseTensor& x) { return x.dim() == 0 ? dense::reshape(x, 1) : x; }

}  // namespace

Update::Update(std::string_view op, const Recipe& recipe, const Tensor& parameter, size_t number,
               const engine::Value& gradient, ParameterState& state, Deferral& deferral)
    : recipe_(recipe),
      parameter_(value_of(op, parameter).stored()),
      state_(&state),
      deferral_(&deferral),
      rounding_seed_(static_cast<uint32_t>(fn::hash(fn::hash(0, number), state.steps)) | 1U) {
  const Device device = parameter_.device();
  if (state.omissions.defined() && state.omissions.device() != device) state.discount_omissions();
  if (device.is_cuda() && !state.omissions.defined())
    state.omissions = dense::zeros({}, kLong, device);
  if (!state.fits(recipe, value_of(op, parameter)))
    refitted_ = state.fitted(op, recipe, value_of(op, parameter));

  // A new velocity starts as the gradient, undamped.
  if (auto* rule = std::get_if<fn::Momentum>(&recipe_.rule); rule && state.tensors.empty())
    rule->gradient_weight = 1;

  if (const sparse::Lookups* lookups = gradient.lookups()) {
    defer_idle_rows(lookups->entries());
    if (parameter_.is_contiguous() && !(all_rows() && row_step() != RowStep::kNone) &&
        sparse::LookupUpdate::is_possible(*lookups, all_rows())) {
      working_ = parameter_;
      by_row_.emplace(lookups->sorted(), row_step());
    } else {
      take_rows(sparse::as_rows(lookups->summed()));
    }
  } else if (gradient.sparse() && !parameter.is_sparse()) {
    defer_idle_rows(gradient.sparse()->sparsity().nnz());
    take_rows(sparse::as_rows(*gradient.sparse()));
  } else {
    // A sparse parameter's gradient has its pattern, so the two are updated as their values.
    take_rows({dense::contiguous(gradient.stored()), {}});
  }
  if (!idle_step_) return;
  working_ = working_.without_settling();
  for (const DenseTensor& each : states()) working_states_.push_back(each.without_settling());
}

void Update::defer_idle_rows(int64_t listed_rows) {
  if (!all_rows() || !is_worth_deferring(parameter_, states(), listed_rows)) return;
  idle_step_ = idle_step_of(recipe_.rule, compute_dtype(parameter_.dtype()));
  if (!idle_step_) return;
  if (!*deferral_ || !(*deferral_)->serves(parameter_, states())) renewed_ = {parameter_, states()};
  recipe_.rows = Recipe::Rows::kWithGradient;
}

RowStep Update::row_step() const {
  if (recipe_.has_one_sum_for_each_row) return RowStep::kScaleBySum;
  return recipe_.rows == Recipe::Rows::kNonZero ? RowStep::kSkipIfZero : RowStep::kNone;
}

void Update::take_rows(dense::RowGradient gradient) {
  gradient_ = std::move(gradient);
  if (row_step() == RowStep::kScaleBySum && all_rows())
    add_decay(std::get<fn::Adagrad>(recipe_.rule));
  if (!parameter_.is_contiguous() && gradient_.rows.defined() && !all_rows()) {
    gather_rows();
  } else {
    working_ = dense::contiguous(parameter_);
  }
  if (row_step() == RowStep::kNone || gradient_.values.numel() == 0) return;
  gradient_.values = with_rows(gradient_.values);
  by_row_.emplace(sparse::SortedLookups::of_rows(gradient_, with_rows(working_).size(0)),
                  row_step());
}

// A row's sum includes the decay, so that becomes part of the gradient.
void Update::add_decay(fn::Adagrad& rule) {
  DenseTensor whole = dense::cast(gradient_.values, compute_dtype(parameter_.dtype()));
  if (gradient_.rows.defined()) whole = dense::put_rows(whole, gradient_.rows, parameter_.size(0));
  gradient_ = {dense::contiguous(dense::map<fn::AddScaled>(
                   "step", whole, parameter_, dense::number(std::exchange(rule.weight_decay, 0)))),
               {}};
  recipe_.rows = Recipe::Rows::kWithGradient;
}

void Update::gather_rows() {
  const DenseTensor rows = std::exchange(gradient_.rows, {});
  working_ = dense::take_rows(parameter_, rows);
  gathered_ = {rows, dense::places_of_rows(parameter_, rows)};
  for (const DenseTensor& state : states())
    working_states_.push_back(dense::take_rows(state, rows));
}

void Update::apply() {
  if (renewed_ || refitted_) *deferral_ = std::move(renewed_);
  if (refitted_) *state_ = std::move(*refitted_);
  refitted_.reset();
  if (idle_step_) {
    (*deferral_)
        ->begin_step(*idle_step_, by_row_ ? by_row_->listed_rows() : gradient_.rows,
                     static_cast<uint32_t>(fn::hash(rounding_seed_, 0)) | 1U);
  }
  const dense::UpdateTarget target = {
      .rule = recipe_.rule,
      .parameter = working_,
      .states = working_states_.empty() ? states() : working_states_,
      .all_rows = all_rows(),
      .rounding_seed = rounding_seed_,
      .omissions = state_->omissions};
  by_row_ ? by_row_->apply(target) : dense::update(target, gradient_);
  if (gathered_) {
    dense::put_at_places(parameter_, working_, gathered_->places);
    for (size_t s = 0; s < working_states_.size(); ++s)
      dense::put_rows_into(states()[s], working_states_[s], gathered_->rows);
  } else if (!parameter_.is_contiguous()) {
    dense::copy_into(parameter_, working_);
  }
  parameter_.storage()->mark_written();
  ++state_->steps;
}

}  // namespace lacuna::optim
