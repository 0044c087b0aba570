#include "lacuna/train/io/checkpoint.h"

#include <string>
#include <utility>

#include "lacuna/autograd/ops/factories.h"
#include "lacuna/train/io/safetensors.h"

namespace lacuna::io {

Checkpoint& Checkpoint::add_part(Part part) {
  if (part.name.contains('.') || !names_.insert(part.name).second) {
    fail("Checkpoint", "the name ", part.name, " is dotted, or is taken");
  }
  parts_.push_back(std::move(part));
  return *this;
}

Checkpoint& Checkpoint::add(const std::string& name, Stateful& part) {
  return add_part(
      {name,
       [&part](const std::string& full, StateDict& state) { part.write_state(full + '.', state); },
       [&part](const std::string& full, StateLoad& load) { part.read_state(full + '.', load); },
       /*is_generator=*/false, dynamic_cast<const Checkpoint*>(&part)});
}

Checkpoint& Checkpoint::add(const std::string& name, const Tensor& tensor) {
  return add_part(
      {name, [tensor](const std::string& full, StateDict& state) { state[full] = tensor.detach(); },
       [tensor](const std::string& full, StateLoad& load) { load.restore(full, tensor); }});
}

Checkpoint& Checkpoint::add(const std::string& name, const Generator& generator) {
  return add_part({name,
                   [generator](const std::string& full, StateDict& state) {
                     state[full] = generator.get_state();
                   },
                   [generator](const std::string& full, StateLoad& load) {
                     const Tensor saved = load.take_like(full, generator.get_state());
                     if (saved.defined())
                       load.on_success([generator, saved] { generator.set_state(saved); });
                   },
                   /*is_generator=*/true});
}

Checkpoint& Checkpoint::add(const std::string& name, int64_t& count) {
  return add_part(
      {name,
       [&count](const std::string& full, StateDict& state) { state[full] = tensor(count, kCPU); },
       [&count](const std::string& full, StateLoad& load) {
         load.on_success(
             [&count, saved = load.try_take_count(full)] { count = saved.value_or(count); });
       }});
}

void Checkpoint::save(const std::string& path) const { io::save(path, state_dict()); }
IncompatibleKeys Checkpoint::load(const std::string& path, const LoadOptions& options) {
  return load_state_dict(io::load(path), options);
}

std::vector<std::string> Checkpoint::generator_names() const {
  std::vector<std::string> names;
  for (const Part& part : parts_) {
    if (part.is_generator) names.push_back(part.name);
    if (!part.inner) continue;
    for (const std::string& name : part.inner->generator_names())
      names.push_back(part.name + '.' + name);
  }
  return names;
}

void Checkpoint::write_state(const std::string& prefix, StateDict& state) const {
  for (const Part& part : parts_) part.write(prefix + part.name, state);
}

void Checkpoint::read_state(const std::string& prefix, StateLoad& load) {
  for (const Part& part : parts_) part.read(prefix + part.name, load);
}

}  // namespace lacuna::io
