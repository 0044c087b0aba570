#pragma once

/// \file
/// Saving and restoring state as named tensors.

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// The state of a model, an optimizer or a whole run, as tensors by name.
using StateDict = std::map<std::string, Tensor>;

/// The options of Stateful::load_state_dict().
struct LoadOptions {
  /// Whether a missing or extra entry is an error. If not, whatever has no entry keeps its value.
  bool strict = true;

  /// Whether each parameter and buffer becomes the entry itself, with its memory, dtype, device and
  /// layout, instead of getting a converted copy.
  bool assign = false;
};

/// The names that did not match in a load that is not strict.
struct IncompatibleKeys {
  /// The entries that were needed, but not in the state.
  std::vector<std::string> missing_keys;
  /// The entries of the state that nothing used.
  std::vector<std::string> unexpected_keys;
};

/// A load in progress, which Stateful::read_state() takes its entries from. It collects problems
/// and planned changes, and makes the changes only if there is no problem.
class StateLoad : Scoped {
 public:
  /// Starts a load from `source`.
  explicit StateLoad(StateDict source, const LoadOptions& options = {})
      : unused_(std::move(source)), options_(options) {}

  /// Returns an entry without taking it, or an undefined tensor if it is absent or already taken.
  Tensor peek(const std::string& name) const;

  /// Takes an entry, which marks it as used. If there is none, it returns an undefined tensor, and
  /// counts the name as missing if it is `required`.
  Tensor take(const std::string& name, bool required = true);

  /// Takes an entry and converts it to the dtype, device and layout of `like`. If its shape or
  /// values do not fit, it reports that and returns an undefined tensor. If `like` is on the meta
  /// device, the entry stays on its own device.
  Tensor take_like(const std::string& name, const Tensor& like);

  /// Takes an entry that is a whole number and not negative, or returns nothing if there is no such
  /// entry.
  std::optional<int64_t> try_take_count(const std::string& name);
  /// Takes a count as try_take_count() does, but returns 0 if there is none.
  int64_t take_count(const std::string& name) { return try_take_count(name).value_or(0); }

  /// Arranges for `target` to get the value of an entry. A tensor that is restored under several
  /// names needs an entry under only one of them.
  void restore(const std::string& name, const Tensor& target);

  /// Lets restore() give a dense leaf the number of rows that its entry has.
  void allow_other_rows(const Tensor& target) { resizable_.push_back(target); }

  /// Defers `read` until every object in the load has made its calls to restore().
  void after_restores(std::function<void()> read) { later_reads_.push_back(std::move(read)); }

  /// Returns the entry, as it was saved, from which `target` will be restored, or else `target`
  /// itself. Call it from a function given to after_restores().
  Tensor upcoming(const Tensor& target) const;

  /// Records a problem with an entry, which makes the load fail.
  void report(const std::string& name, const std::string& problem) {
    problems_ += "\n  " + name + ' ' + problem;
  }

  /// Schedules a change that is made only if the whole load succeeds.
  void on_success(std::function<void()> change) { changes_.push_back(std::move(change)); }

  /// Throws an error that names every problem, if there is any.
  void check();

  /// Calls check(), makes all changes, and returns the names that did not match.
  IncompatibleKeys finish();

 private:
  // The names of one tensor, and its handles. Several of either mean that it is tied.
  struct Destination {
    std::vector<std::string> names;
    std::vector<Tensor> targets;
    std::string source;  // the name of its entry
    Tensor saved;
    Tensor value;
    bool is_replaced = false;  // rather than written to
  };

  Tensor converted(const std::string& name, const Tensor& found, const Tensor& like);
  void prepare(Destination& place);

  StateDict unused_;
  LoadOptions options_;
  IncompatibleKeys keys_;
  std::string problems_;
  std::vector<Destination> places_;
  std::vector<Tensor> resizable_;
  std::unordered_multimap<const Storage*, size_t> places_by_storage_;
  std::vector<std::function<void()>> later_reads_;
  std::vector<std::function<void()>> changes_;
  bool is_checked_ = false;
};

/// The base of objects whose state can be saved and restored as named tensors.
class Stateful {
 public:
  /// Destroys the object.
  virtual ~Stateful() = default;

  /// Returns the object's state. The tensors are outside the graph and share the object's memory,
  /// so clone them to keep a snapshot.
  StateDict state_dict() const;

  /// Restores the object's state, converting the entries to the dtypes, devices and layouts that
  /// the object has. If any entry is missing, extra, of the wrong shape or too large for its dtype,
  /// it throws an error that names each, and changes nothing. A tensor on the meta device moves to
  /// the device of its entry.
  IncompatibleKeys load_state_dict(StateDict state, const LoadOptions& options = {});

  /// Adds the object's tensors to `state`, under names that start with `prefix`. Override it to
  /// define what state_dict() returns.
  virtual void write_state(const std::string& prefix, StateDict& state) const = 0;
  /// Takes the entries whose names start with `prefix` from `load`, and schedules the changes that
  /// restore them. Override it to define what load_state_dict() does.
  virtual void read_state(const std::string& prefix, StateLoad& load) = 0;

 protected:
  /// Makes the base of a derived object.
  Stateful() = default;
  /// Lets a derived object be moved, though not copied.
  Stateful(Stateful&&) = default;
  /// Lets a derived object be move-assigned.
  Stateful& operator=(Stateful&&) = default;
};

}  // namespace lacuna
