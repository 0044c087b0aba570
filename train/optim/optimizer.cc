#include "lacuna/train/optim/optimizer.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "lacuna/autograd/ops/factories.h"
#include "lacuna/engine/leaf.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/views.h"
#include "lacuna/tensor/runtime/cuda/faults.h"
#include "lacuna/tensor/runtime/host/jobs.h"
#include "lacuna/tensor/runtime/internal/trace.h"
#include "lacuna/train/optim/internal/update.h"

namespace lacuna::optim {

namespace {

// The tables of a step that can be updated at the same time: those on the CPU that share no memory.
struct Tables {
  bool try_add(size_t number, const DenseTensor& table, sparse::Lookups& gradient) {
    const Storage* storage = table.storage().get();
    if (!table.device().is_cpu() || storage->is_borrowed() || !storages.insert(storage).second)
      return false;
    jobs.add(number, gradient.entries() * (product(table.sizes().slice(1)) + 16));
    gradients.emplace(number, std::move(gradient));
    return true;
  }

  cpu::Jobs jobs;
  std::unordered_map<size_t, sparse::Lookups> gradients;
  std::unordered_set<const Storage*> storages;
};

}  // namespace

struct Optimizer::Slot final : engine::RowKeeper {
  explicit Slot(size_t own_group) : group(own_group) {}

  void forget_rows(const DenseTensor& rows) override { state.restart_rows(rows); }

  size_t group;
  ParameterState state;
  Deferral deferral;
};

Optimizer::Optimizer(std::string_view name) : name_(name) {}
Optimizer::Optimizer(Optimizer&& other) noexcept = default;
Optimizer& Optimizer::operator=(Optimizer&& other) noexcept = default;
Optimizer::~Optimizer() = default;

void Optimizer::check_new_parameter(const Tensor& parameter, size_t i) const {
  if (!parameter.defined()) fail(name_, "parameter ", i, " is undefined");
  if (!parameter.is_leaf()) {
    fail(name_, "parameter ", i, " is the result of ", edge_of(parameter).node->name(),
         ", not a leaf; make it with detach().requires_grad_()");
  }
  const engine::Value& value = value_of(name_, parameter);
  if (dense::overlaps_itself(value.stored())) {
    fail(name_, "several elements of parameter ", i, " are one place in memory; use a clone()");
  }
  if (const auto first = numbers_.find(&value); first != numbers_.end()) {
    fail(name_, "parameters ", first->second, " and ", i, " are the same tensor");
  }
}

void Optimizer::add_parameters(const std::vector<Tensor>& parameters, size_t group) {
  const size_t before = parameters_.size();
  try {
    for (const Tensor& parameter : parameters) {
      check_new_parameter(parameter, parameters_.size());
      numbers_.emplace(&value_of(name_, parameter), parameters_.size());
      parameters_.push_back(parameter);
      slots_.push_back(std::make_shared<Slot>(group));
      if (engine::Leaf* leaf = leaf_of(parameter)) leaf->add_row_keeper(slots_.back());
    }
  } catch (...) {
    std::erase_if(numbers_, [&](const auto& each) { return each.second >= before; });
    parameters_.resize(before);
    slots_.resize(before);
    throw;
  }
}

void Optimizer::zero_grad() const {
  for (const Tensor& parameter : parameters_) {
    if (engine::Leaf* leaf = leaf_of(parameter)) leaf->set_grad({});
  }
}

// After a bad index on a device, some updates were left out and some gradients are wrong.
void Optimizer::recover(size_t i) const {
  const uint64_t raised_at = cuda::last_raised_at();
  if (raised_at == 0) return;
  if (leaf_of(parameters_[i])->is_spoiled()) {
    fail(name_, "the gradient of parameter ", i,
         " was computed after a bad index and before its error; call zero_grad first");
  }
  Slot& slot = *slots_[i];
  if (slot.state.discounted_at == raised_at) return;
  slot.state.discount_omissions();
  slot.state.discounted_at = raised_at;
  slot.deferral = {};  // whose host side has counted them too
}

void Optimizer::step() {
  const Traced traced(name_);
  std::vector<std::optional<Update>> updates(parameters_.size());
  const auto prepare = [&](size_t i, const engine::Value& gradient) {
    Slot& slot = *slots_[i];
    updates[i].emplace(name_, recipe(slot.group, slot.state.steps + 1), parameters_[i], i, gradient,
                       slot.state, slot.deferral);
  };
  Tables tables;
  for (size_t i = 0; i < parameters_.size(); ++i) {
    engine::Leaf* leaf = leaf_of(parameters_[i]);
    if (!leaf) continue;
    recover(i);
    if (std::optional<sparse::Lookups> lookups = leaf->lookups()) {
      if (!tables.try_add(i, dense_of(name_, parameters_[i]), *lookups))
        prepare(i, *std::move(lookups));
    } else if (const Tensor grad = leaf->grad(); grad.defined()) {
      prepare(i, value_of(name_, grad));
    }
  }
  tables.jobs.run([&](size_t i) { prepare(i, std::move(tables.gradients.at(i))); });

  const auto apply = [&](size_t i) {
    if (std::optional<Update>& update = updates[i]) update->apply();
  };
  tables.jobs.run(apply);
  for (size_t i = 0; i < updates.size(); ++i) {
    if (!tables.gradients.contains(i)) apply(i);
  }
}

void Optimizer::write_state(const std::string& prefix, StateDict& state) const {
  for (size_t group = 0; group < group_count(); ++group) {
    state[prefix + "group." + std::to_string(group) + ".lr"] =
        tensor(lr(group), dtype(kDouble).device(kCPU));
  }
  for (size_t i = 0; i < slots_.size(); ++i) {
    const std::string name = prefix + std::to_string(i) + '.';
    const Recipe next = recipe(slots_[i]->group, 1);
    const engine::Value& parameter = value_of(name_, parameters_[i]);
    ParameterState own = slots_[i]->state;
    own.discount_omissions();
    if (own.steps > 0 && !own.fits(next, parameter)) own = own.fitted(name_, next, parameter);
    state[name + "step"] = tensor(own.steps, kCPU);
    if (own.steps == 0 || own.tensors.empty()) continue;

    for (size_t s = 0; s < own.tensors.size(); ++s) {
      own.tensors[s].inherit_share(parameter.stored());
      state[name + next.state_names[s]] = Tensor(own.tensors[s]);
    }
    if (own.sparsity)
      state[name + "pattern"] =
          Tensor(SparseTensor(*own.sparsity, dense::full(own.sparsity->nnz(), true, kBool,
                                                         parameter.stored().device())));
  }
}

void Optimizer::read_state(const std::string& prefix, StateLoad& load) {
  for (size_t group = 0; group < group_count(); ++group) {
    const Tensor rate = load.take_like(prefix + "group." + std::to_string(group) + ".lr",
                                       empty({}, dtype(kDouble).device(kCPU)));
    if (rate.defined())
      load.on_success([this, rate, group] { set_lr(rate.item<double>(), group); });
  }
  load.after_restores([this, prefix, &load] {
    for (size_t i = 0; i < slots_.size(); ++i)
      read_parameter_state(prefix + std::to_string(i) + '.', i, load);
  });
}

// The state is loaded with the pattern that it was saved for, and adapted to the parameter's later.
// Format version 1 saved no pattern for it, so there it has that of the saved parameter.
void Optimizer::read_parameter_state(const std::string& name, size_t i, StateLoad& load) {
  const std::optional<int64_t> steps = load.try_take_count(name + "step");
  if (!steps) return;
  ParameterState own = {.steps = *steps};
  const Recipe next = recipe(slots_[i]->group, 1);
  own.initial = next.initial_state;
  if (*steps > 0 && !next.state_names.empty()) {
    const Tensor parameter = load.upcoming(parameters_[i]);
    const Tensor pattern = load.take(name + "pattern", /*required=*/false);
    if (pattern.defined() && (!pattern.is_sparse() || pattern.dim() > parameter.dim() ||
                              pattern.sizes() != parameter.sizes().slice(0, pattern.dim())))
      return load.report(name + "pattern",
                         "is not that of a sparse tensor in the parameter's shape");

    const Tensor& described = pattern.defined() ? pattern : parameter;
    if (described.is_sparse()) own.sparsity = sparse_of(name_, described).sparsity();
    const Dims stored =
        own.sparsity ? concat(described.nnz(), parameter.sizes().slice(described.sparse_dim()))
                     : parameter.sizes().dims();
    const Tensor like = empty({}, device(kMeta).dtype(compute_dtype(
                                      promote_types(parameter.dtype(), parameters_[i].dtype()))))
                            .expand(state_sizes(next, stored));
    for (const char* state_name : next.state_names) {
      const Tensor found = load.take_like(name + state_name, like);
      if (found.defined()) own.tensors.push_back(dense::clone(dense_of(name_, found)));
    }
    if (own.tensors.size() < next.state_names.size()) return;
  }
  load.on_success([this, i, own = std::move(own)]() mutable {
    slots_[i]->state = std::move(own);
    slots_[i]->deferral = {};
  });
}

}  // namespace lacuna::optim
