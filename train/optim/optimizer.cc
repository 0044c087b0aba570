#include "lacuna/train/optim/optimizer.h"

#include <algorithm>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "lacuna/autograd/ops/factories.h"
#include "lacuna/tensor/ops/views.h"
#include "lacuna/tensor/trace.h"

namespace lacuna::optim {

void Optimizer::add_parameters(const std::vector<Tensor>& parameters, size_t group) {
  std::vector<Tensor> all = parameters_;
  all.insert(all.end(), parameters.begin(), parameters.end());
  std::unordered_map<const engine::Value*, size_t> seen;
  for (size_t i = 0; i < all.size(); ++i) {
    const Tensor& parameter = all[i];
    if (!parameter.defined()) fail(name_, "parameter ", i, " is undefined");
    if (!parameter.is_leaf()) {
      fail(name_, "parameter ", i, " is the result of ", parameter.edge().node->name(),
           ", not a leaf; make it with detach().requires_grad_()");
    }
    const engine::Value& value = parameter.value(name_);
    if (dense::overlaps_itself(value.stored())) {
      fail(name_, "several elements of parameter ", i, " are one place in memory; use a clone()");
    }
    if (const auto [first, is_new] = seen.emplace(&value, i); !is_new) {
      fail(name_, "parameters ", first->second, " and ", i, " are the same tensor");
    }
  }
  slots_.resize(all.size(), {group});
  parameters_ = std::move(all);
}

void Optimizer::zero_grad() const {
  for (const Tensor& parameter : parameters_) parameter.mutable_grad().reset();
}

void Optimizer::step() {
  const Traced traced(name_);
  std::vector<Update> updates;
  updates.reserve(parameters_.size());
  for (size_t i = 0; i < parameters_.size(); ++i) {
    auto& [group, state] = slots_[i];
    const Tensor grad = parameters_[i].grad();
    if (grad.defined())
      updates.emplace_back(name_, plan(group, state.steps + 1), parameters_[i], grad, state);
  }
  for (const Update& update : updates) update.apply();
}

void Optimizer::write_state(const std::string& prefix, StateDict& state) const {
  for (size_t group = 0; group < group_count(); ++group) {
    state[prefix + "group." + std::to_string(group) + ".lr"] =
        tensor(lr(group), dtype(kDouble).device(kCPU));
  }
  for (size_t i = 0; i < slots_.size(); ++i) {
    const std::string name = prefix + std::to_string(i) + '.';
    const ParameterState& own = slots_[i].state;
    state[name + "step"] = tensor(own.steps, kCPU);
    const auto names = plan(slots_[i].group, 1).state_names;
    for (size_t s = 0; own.steps > 0 && s < std::min(names.size(), own.tensors.size()); ++s)
      state[name + names[s]] = Tensor(own.tensors[s]);
  }
}

void Optimizer::read_state(const std::string& prefix, StateLoad& load) {
  for (size_t group = 0; group < group_count(); ++group) {
    const Tensor rate = load.take_like(prefix + "group." + std::to_string(group) + ".lr",
                                       empty({}, dtype(kDouble).device(kCPU)));
    load.on_success([this, rate, group] { set_lr(rate.item<double>(), group); });
  }
  for (size_t i = 0; i < slots_.size(); ++i) {
    const std::string name = prefix + std::to_string(i) + '.';
    ParameterState own = {{}, load.take_count(name + "step")};
    const Plan next = plan(slots_[i].group, 1);
    const Tensor parameter = load.upcoming(parameters_[i]);
    const Tensor like = parameter.new_empty({}, compute_dtype(parameter.dtype()))
                            .expand(state_sizes(next, parameter));
    for (size_t s = 0; own.steps > 0 && s < next.state_names.size(); ++s) {
      const Tensor found = load.take_like(name + next.state_names[s], like);
      if (found.defined()) own.tensors.push_back(found.clone().dense(name_));
    }
    load.on_success(
        [this, i, own = std::move(own)]() mutable { slots_[i].state = std::move(own); });
  }
}

}  // namespace lacuna::optim
