#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

using StateDict = std::map<std::string, Tensor>;

struct LoadOptions {
  /// Whether an entry that is missing or extra is an error. If not, what is missing keeps its
  /// value.
  bool strict = true;

  /// Gives each parameter and buffer the entry itself, with its memory, dtype, device and layout,
  /// instead of a converted copy.
  bool assign = false;
};

/// The entries that a load which is not strict lacked, and those that it had no place for.
struct IncompatibleKeys {
  std::vector<std::string> missing_keys;
  std::vector<std::string> unexpected_keys;
};

/// One load of a state: it gathers what is wrong, and the changes to make if nothing is.
class StateLoad : Scoped {
 public:
  explicit StateLoad(StateDict source, const LoadOptions& options = {})
      : unused_(std::move(source)), options_(options) {}

  /// An entry that has not been taken yet; undefined if there is none.
  Tensor peek(const std::string& name) const;

  /// Takes an entry; undefined if there is none, which counts as missing if it is `required`.
  Tensor take(const std::string& name, bool required = true);

  /// The same, converted for the place of `like`; undefined if it does not fit there. A place on
  /// the meta device leaves the entry on its own device.
  Tensor take_like(const std::string& name, const Tensor& like);

  /// The same for a whole number that is not negative. Where there is none, the second gives 0.
  std::optional<int64_t> try_take_count(const std::string& name);
  int64_t take_count(const std::string& name) { return try_take_count(name).value_or(0); }

  /// Arranges for `target` to get the value of an entry. One with several names needs an entry
  /// under only one of them.
  void restore(const std::string& name, const Tensor& target);

  /// Puts off some reading until every part has arranged what it restores.
  void after_restores(std::function<void()> read) { later_reads_.push_back(std::move(read)); }

  /// By then, the entry from which `target` is to be restored, as it was saved; or else `target`.
  Tensor upcoming(const Tensor& target) const;

  void report(const std::string& name, const std::string& problem) {
    problems_ += "\n  " + name + ' ' + problem;
  }

  void on_success(std::function<void()> change) { changes_.push_back(std::move(change)); }

  /// Throws an error that names every problem, if there is any.
  void check();

  /// Checks, and makes all changes.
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
  std::unordered_multimap<const Storage*, size_t> places_by_storage_;
  std::vector<std::function<void()>> later_reads_;
  std::vector<std::function<void()>> changes_;
  bool is_checked_ = false;
};

/// Something whose state can be saved and restored as named tensors.
class Stateful {
 public:
  virtual ~Stateful() = default;

  /// The tensors are outside the graph, and share this object's memory.
  StateDict state_dict() const;

  /// If an entry is missing, extra, misshapen or too large for its dtype, this names each and
  /// changes nothing. Values are converted to the dtypes, devices and layouts that are here. A
  /// tensor on the meta device moves to the device of its entry.
  IncompatibleKeys load_state_dict(StateDict state, const LoadOptions& options = {});

  /// What those two are made of. Each name starts with `prefix`.
  virtual void write_state(const std::string& prefix, StateDict& state) const = 0;
  virtual void read_state(const std::string& prefix, StateLoad& load) = 0;

 protected:
  Stateful() = default;
  Stateful(Stateful&&) = default;
  Stateful& operator=(Stateful&&) = default;
};

}  // namespace lacuna
