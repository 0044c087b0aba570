#pragma once

/// \file
/// Checkpoints of a training run.

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "lacuna/autograd/generator.h"
#include "lacuna/train/state_dict.h"

namespace lacuna::io {

/// Saves the state of a training run in one file, and restores either all of it or none.
///
///     io::Checkpoint run;
///     run.add("model", model).add("optimizer", optimizer).add("generator", default_generator());
///     run.save(path);
///
/// What is added must outlive it.
class Checkpoint : public Stateful {
 public:
  /// Adds a module, an optimizer, a scheduler or another Stateful, and returns this checkpoint. The
  /// name must be new and have no dots.
  Checkpoint& add(const std::string& name, Stateful& part);
  /// Adds a tensor, which load() overwrites in place.
  Checkpoint& add(const std::string& name, const Tensor& tensor);
  /// Adds the state of a random number generator.
  Checkpoint& add(const std::string& name, const Generator& generator);
  /// Adds a counter that is not negative, such as the number of epochs so far.
  Checkpoint& add(const std::string& name, int64_t& count);

  /// Writes everything that was added to a safetensors file, as io::save() does.
  void save(const std::string& path) const;
  /// Restores everything that was added from a file, as load_state_dict() does.
  IncompatibleKeys load(const std::string& path, const LoadOptions& options = {});

  /// Returns the names of the entries that are generators, including those of nested checkpoints.
  std::vector<std::string> generator_names() const;

  /// Adds the state of everything that was added to `state`.
  void write_state(const std::string& prefix, StateDict& state) const override;
  /// Arranges for `load` to restore everything that was added.
  void read_state(const std::string& prefix, StateLoad& load) override;

 private:
  struct Part {
    std::string name;
    std::function<void(const std::string& full_name, StateDict&)> write;
    std::function<void(const std::string& full_name, StateLoad&)> read;
    bool is_generator = false;
    const Checkpoint* inner = nullptr;
  };

  Checkpoint& add_part(Part part);

  std::vector<Part> parts_;
  std::set<std::string> names_;
};

}  // namespace lacuna::io
