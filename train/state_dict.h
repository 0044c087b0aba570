#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

using StateDict = std::map<std::string, Tensor>;

/// One load of a state: it gathers what is wrong, and the changes to make if nothing is.
class StateLoad {
 public:
  explicit StateLoad(StateDict source) : unused_(std::move(source)) {}

  /// Takes an entry; undefined if there is none, which is a problem if it is `required`.
  Tensor take(const std::string& name, bool required = true);

  /// The same, converted for the place of `like`; undefined if it does not fit there. Only a sparse
  /// tensor's pattern may differ.
  Tensor take_like(const std::string& name, const Tensor& like);

  /// The same for a whole number that is not negative; 0 if there is a problem.
  int64_t take_count(const std::string& name);

  /// Arranges for `target` to get the value of an entry.
  void restore(const std::string& name, const Tensor& target);

  /// The value that has been arranged for `target`, or else its own.
  Tensor upcoming(const Tensor& target) const;

  void report(const std::string& name, const std::string& problem) {
    problems_ += "\n  " + name + ' ' + problem;
  }
  void on_success(std::function<void()> change) { changes_.push_back(std::move(change)); }

  /// Throws an error that names every problem and every entry that is left, if there is any.
  void check();
  /// Checks, and makes all changes.
  void finish();

 private:
  StateDict unused_;
  std::string problems_;
  std::vector<std::pair<Tensor, Tensor>> restored_;  // each target, and its new value
  std::vector<std::function<void()>> changes_;
};

/// Something whose state can be saved and restored as named tensors.
class Stateful {
 public:
  virtual ~Stateful() = default;

  /// The tensors are outside the graph, and share this object's memory.
  StateDict state_dict() const;

  /// If an entry is missing, extra or misshapen, this names each and changes nothing. Values are
  /// converted to the dtypes, devices and sparse layouts that are here.
  void load_state_dict(StateDict state);

  /// What those two are made of. Each name starts with `prefix`.
  virtual void write_state(const std::string& prefix, StateDict& state) const = 0;
  virtual void read_state(const std::string& prefix, StateLoad& load) = 0;

 protected:
  Stateful() = default;
  Stateful(Stateful&&) = default;
  Stateful& operator=(Stateful&&) = default;
};

}  // namespace lacuna
