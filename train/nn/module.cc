#include "lacuna/train/nn/module.h"

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/engine/modes.h"
#include "lacuna/engine/variable_state.h"

namespace lacuna::nn {
namespace {

std::vector<Tensor> without_names(const NamedTensors& named) {
  std::vector<Tensor> tensors;
  tensors.reserve(named.size());
  for (const auto& [name, tensor] : named) tensors.push_back(tensor);
  return tensors;
}

}  // namespace

void Module::add(Member member) {
  if (member.name.empty() || member.name.contains('.')) {
    fail("Module", "a name must be neither empty nor dotted, but got \"", member.name, '"');
  }

  if (!member.tensor.is_leaf())
    fail("Module", member.name, " is the result of an operation; detach() it");
  if (!names_.insert(member.name).second) fail("Module", member.name, " is registered already");
  members_.push_back(std::move(member));
}

Tensor Module::register_parameter(const std::string& name, Tensor tensor, bool requires_grad) {
  if (!tensor.defined()) return tensor;
  add({name, Kind::kParameter, tensor});
  tensor.requires_grad_(requires_grad && tensor.is_floating_point());
  return tensor;
}

Tensor Module::register_buffer(const std::string& name, Tensor tensor) {
  if (tensor.defined()) add({name, Kind::kBuffer, tensor});
  return tensor;
}

void Module::follow_field(Tensor Module::* field) {
  if (!(this->*field).defined()) return;
  const auto member = std::ranges::find_if(
      members_, [&](const Member& each) { return each.tensor.is_same(this->*field); });
  if (member == members_.end())
    fail("follow_fields", "a field holds a tensor that is not registered");
  member->field = field;
}

bool Module::contains(const Module& other) const {
  return this == &other || std::ranges::any_of(members_, [&](const Member& each) {
           return each.part && each.part->contains(other);
         });
}

void Module::add_part(const std::string& name, std::shared_ptr<Module> part) {
  if (!part || part->contains(*this))
    fail("Module", name, " is null, or contains the module itself");
  add({name, Kind::kPart, {}, std::move(part)});
}

// A field may be given a function of its parameter, such as a masked weight, which is no leaf.
const Tensor& Module::tensor_of(const Member& member) const {
  const Tensor& held = member.field ? this->*member.field : member.tensor;
  return !held.defined() || held.is_leaf() ? held : member.tensor;
}

std::vector<Tensor> Module::own_parameters() const {
  std::vector<Tensor> found;
  for (const Member& member : members_) {
    if (member.kind == Kind::kParameter && tensor_of(member).defined())
      found.push_back(tensor_of(member));
  }
  return found;
}

void Module::collect(const std::string& prefix, std::optional<Kind> kind,
                     NamedTensors& found) const {
  for (const Member& member : members_) {
    if (member.part) {
      member.part->collect(prefix + member.name + '.', kind, found);
    } else if (!kind || member.kind == kind) {
      if (const Tensor& held = tensor_of(member); held.defined())
        found.emplace_back(prefix + member.name, held);
    }
  }
}

void Module::for_each_part(const std::string& prefix,
                           const std::function<void(const std::string&, Module&)>& visit) const {
  for (const Member& member : members_) {
    if (!member.part) continue;
    visit(prefix + member.name + '.', *member.part);
    member.part->for_each_part(prefix + member.name + '.', visit);
  }
}

NamedTensors Module::distinct(std::optional<Kind> kind) const {
  NamedTensors all;
  collect("", kind, all);
  NamedTensors found;
  std::set<const engine::Value*> seen;
  for (auto& each : all) {
    if (seen.insert(&value_of("Module", each.second)).second) found.push_back(std::move(each));
  }
  return found;
}

NamedTensors Module::named_parameters() const { return distinct(Kind::kParameter); }
NamedTensors Module::named_buffers() const { return distinct(Kind::kBuffer); }
std::vector<Tensor> Module::parameters() const { return without_names(named_parameters()); }
std::vector<Tensor> Module::buffers() const { return without_names(named_buffers()); }

std::vector<const Module*> Module::modules() const {
  std::vector all = {this};
  std::set<const Module*> seen;
  for (size_t i = 0; i < all.size(); ++i) {
    for (const Member& member : all[i]->members_) {
      if (member.part && seen.insert(member.part.get()).second) all.push_back(member.part.get());
    }
  }
  return all;
}

void Module::train(bool on) {
  is_training_ = on;
  for (const Member& member : members_) {
    if (member.part) member.part->train(on);
  }
}

void Module::zero_grad() const {
  for (const Tensor& parameter : parameters()) parameter.mutable_grad().reset();
}

// Everything is converted before anything is replaced, so that running out of memory changes
// nothing.
void Module::convert(const std::function<Tensor(const Tensor&)>& converted) const {
  const NoGradGuard no_grad;
  std::vector<std::array<Tensor, 3>> changes;
  for (const auto& [name, tensor] : distinct(std::nullopt)) {
    const Tensor value = converted(tensor);
    if (value.is_same(tensor)) continue;
    changes.push_back(
        {tensor, value, tensor.grad().defined() ? converted(tensor.grad()) : Tensor()});
  }
  for (const auto& [tensor, value, grad] : changes) {
    tensor.set_data(value);
    tensor.mutable_grad() = grad;
  }
}

void Module::to(Device device) const {
  convert([&](const Tensor& x) { return x.to(device); });
}

void Module::to(DType dtype) const {
  if (!is_floating_point(dtype))
    fail("Module::to", "the dtype must be floating-point, not ", dtype);
  std::set<const engine::Value*> statistics;
  for (const Module* module : modules()) {
    if (!module->keeps_buffers_in_float()) continue;
    for (const Tensor& buffer : module->buffers()) statistics.insert(&value_of("to", buffer));
  }
  convert([&](const Tensor& x) {
    if (!x.is_floating_point()) return x;
    return x.to(statistics.contains(&value_of("to", x)) ? compute_dtype(dtype) : dtype);
  });
}

void Module::write_state(const std::string& prefix, StateDict& state) const {
  NamedTensors all;
  collect(prefix, std::nullopt, all);
  for (const auto& [name, tensor] : all) state[name] = Tensor(value_of("state_dict", tensor));
  write_own_state(prefix, state);
  for_each_part(prefix,
                [&](const std::string& name, Module& part) { part.write_own_state(name, state); });
}

void Module::read_state(const std::string& prefix, StateLoad& load) {
  read_own_state(prefix, load);
  for_each_part(prefix,
                [&](const std::string& name, Module& part) { part.read_own_state(name, load); });
  NamedTensors all;
  collect(prefix, std::nullopt, all);
  for (const auto& [name, tensor] : all) load.restore(name, tensor);
}

}  // namespace lacuna::nn
