#include "lacuna/train/optim/optimizer.h"

#include <cmath>
#include <unordered_map>
#include <utility>
#include <variant>

#include "lacuna/sparse/ops/convert.h"
#include "lacuna/tensor/ops/copy.h"
#include "lacuna/tensor/ops/update.h"
#include "lacuna/tensor/ops/views.h"

namespace lacuna::optim {

// Everything that an update needs, so that applying it allocates nothing.
struct Optimizer::Update {
  void apply() const {
    dense::update(plan.rule, working, state->tensors, gradient, plan.moves_rows_without_gradient);
    if (!parameter.is_contiguous()) dense::copy_into(parameter, working);
    parameter.storage()->mark_written();
    ++state->steps;
  }

  Plan plan;
  DenseTensor parameter;
  DenseTensor working;  // the parameter, or a contiguous copy
  dense::RowGradient gradient;
  State* state;
};

Optimizer::Optimizer(std::string_view name, std::vector<Tensor> parameters)
    : name_(name), parameters_(std::move(parameters)), states_(parameters_.size()) {
  std::unordered_map<const engine::Value*, size_t> seen;
  for (size_t i = 0; i < parameters_.size(); ++i) {
    const Tensor& parameter = parameters_[i];
    if (!parameter.defined()) fail(name, "parameter ", i, " is undefined");
    if (!parameter.is_leaf()) {
      fail(name, "parameter ", i, " is the result of ", parameter.edge().node->name(),
           ", not a leaf; make it with detach().requires_grad_()");
    }
    if (!parameter.is_floating_point()) fail(name, "parameter ", i, " is ", parameter.dtype());
    const engine::Value& value = parameter.value(name);
    if (dense::overlaps_itself(value.stored())) {
      fail(name, "several elements of parameter ", i, " are one place in memory; use a clone()");
    }
    if (const auto [first, is_new] = seen.emplace(&value, i); !is_new) {
      fail(name, "parameters ", first->second, " and ", i, " are the same tensor");
    }
  }
}

void Optimizer::zero_grad() const {
  for (const Tensor& parameter : parameters_) parameter.mutable_grad().reset();
}

void Optimizer::step() {
  std::vector<Update> updates;
  updates.reserve(parameters_.size());
  for (size_t i = 0; i < parameters_.size(); ++i) {
    const Tensor grad = parameters_[i].grad();
    if (grad.defined()) updates.push_back(prepare(parameters_[i], grad, states_[i]));
  }
  for (const Update& update : updates) update.apply();
}

Optimizer::Update Optimizer::prepare(const Tensor& parameter, const Tensor& grad,
                                     State& state) const {
  const Plan next = plan(state.steps + 1);
  const DenseTensor& stored = parameter.value(name_).stored();
  const size_t state_count = std::visit([](const auto& rule) { return rule.kStates; }, next.rule);
  while (state.tensors.size() < state_count) {
    state.tensors.push_back(dense::full(stored.sizes(), next.initial_state,
                                        compute_dtype(stored.dtype()), stored.device()));
  }
  // A sparse parameter's gradient has its pattern, so the two are updated as their values.
  dense::RowGradient gradient =
      grad.is_sparse() && !parameter.is_sparse()
          ? sparse::as_rows(grad.sparse(name_))
          : dense::RowGradient{dense::contiguous(grad.value(name_).stored()), {}};
  return {next, stored, dense::contiguous(stored), std::move(gradient), &state};
}

void Optimizer::check_not_negative(std::string_view option, double value) const {
  if (value < 0 || !std::isfinite(value)) {
    fail(name_, option, " must be finite and not negative, but is ", value);
  }
}

void Optimizer::check_fraction(std::string_view option, double value) const {
  if (!(value >= 0 && value < 1)) fail(name_, option, " must be in [0, 1), but is ", value);
}

}  // namespace lacuna::optim
