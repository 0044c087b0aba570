#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "lacuna/autograd/generator.h"
#include "lacuna/train/state_dict.h"

namespace lacuna::io {

/// The things that make up a training run, saved in one file and restored all together or not at
/// all:
///
///   io::Checkpoint run;
///   run.add("model", model).add("optimizer", optimizer).add("generator", default_generator());
///   run.save(path);
///
/// What is added must outlive it.
class Checkpoint : public Stateful {
 public:
  Checkpoint& add(const std::string& name, Stateful& part);
  Checkpoint& add(const std::string& name, const Tensor& tensor);
  Checkpoint& add(const std::string& name, const Generator& generator);
  /// A count, such as that of the epochs so far.
  Checkpoint& add(const std::string& name, int64_t& count);

  void save(const std::string& path) const;
  IncompatibleKeys load(const std::string& path, const LoadOptions& options = {});

  /// The names of the entries that are generators, with those of checkpoints inside this one.
  std::vector<std::string> generator_names() const;

  void write_state(const std::string& prefix, StateDict& state) const override;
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
