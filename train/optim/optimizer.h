#pragma once

/// \file
/// The interface that all optimizers share.

#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lacuna/train/state_dict.h"

namespace lacuna::optim {

struct Recipe;

/// The base of the optimizers, which update dense or sparse parameters from their gradients, each
/// in one pass.
///
/// The result is the same whether a gradient is dense or sparse, but a step with a sparse one costs
/// only its rows. Where the method moves the other rows too, they get those steps when they are
/// next read; docs/training.md lists the exceptions. A Half or BFloat16 parameter has Float state
/// and is rounded stochastically, so that updates below its precision still add up. If a parameter
/// gets another pattern or more rows, the entries that remain keep their state.
class Optimizer : public Stateful {
 public:
  /// Frees the optimizer's state.
  ~Optimizer() override;

  /// Makes each parameter's gradient undefined.
  void zero_grad() const;

  /// Updates each parameter that has a gradient. If it throws, none has changed.
  void step();

  /// Returns the parameters of all groups, in the order in which they were added.
  const std::vector<Tensor>& parameters() const { return parameters_; }

  /// Returns the number of parameter groups, each of which has its own options. The constructor's
  /// parameters are group 0.
  virtual size_t group_count() const = 0;
  /// Returns the learning rate of a group.
  virtual double lr(size_t group = 0) const = 0;
  /// Sets the learning rate of a group.
  virtual void set_lr(double lr, size_t group = 0) = 0;

  /// Adds each group's learning rate, and each parameter's step count and running values, to
  /// `state`.
  void write_state(const std::string& prefix, StateDict& state) const override;
  /// Arranges for `load` to restore what write_state() saved.
  void read_state(const std::string& prefix, StateLoad& load) override;

 protected:
  /// \cond INTERNAL
  explicit Optimizer(std::string_view name);
  Optimizer(Optimizer&& other) noexcept;
  Optimizer& operator=(Optimizer&& other) noexcept;

  /// The parameters are leaves that the optimizer does not have yet.
  void add_parameters(const std::vector<Tensor>& parameters, size_t group);

  /// The recipe for a parameter's `step`-th update, counting from 1.
  virtual Recipe recipe(size_t group, int64_t step) const = 0;
  /// \endcond

 private:
  struct Slot;

  void check_new_parameter(const Tensor& parameter, size_t i) const;
  void recover(size_t i) const;
  void read_parameter_state(const std::string& name, size_t i, StateLoad& load);

  std::string_view name_;
  std::vector<Tensor> parameters_;
  std::unordered_map<const void*, size_t> numbers_;  // each parameter's position
  std::vector<std::shared_ptr<Slot>> slots_;
};

/// The optimizer for the method that `Options` belongs to. Use it through its aliases, such as SGD
/// and Adam.
template <class Options>
class OptimizerOf final : public Optimizer {
 public:
  /// Makes an optimizer whose group 0 has the given parameters, which must be distinct leaves.
  explicit OptimizerOf(const std::vector<Tensor>& parameters, const Options& options = {})
      : Optimizer(Options::kName) {
    add_param_group(parameters, options);
  }

  /// Adds a group of parameters with its own options. They must be leaves that the optimizer does
  /// not have yet.
  void add_param_group(const std::vector<Tensor>& parameters, const Options& options);

  /// Returns the options of a group, which may be changed between steps.
  Options& options(size_t group = 0) { return *groups_[checked(group)]; }

  /// Returns the number of parameter groups.
  size_t group_count() const override { return groups_.size(); }
  /// Returns the learning rate of a group.
  double lr(size_t group = 0) const override { return groups_[checked(group)]->lr; }
  /// Sets the learning rate of a group.
  void set_lr(double lr, size_t group = 0) override { options(group).lr = lr; }

 private:
  Recipe recipe(size_t group, int64_t step) const override;

  size_t checked(size_t group) const {
    if (group >= groups_.size())
      fail(Options::kName, "there is no group ", group, " among ", groups_.size());
    return group;
  }

  std::vector<std::unique_ptr<Options>> groups_;  // so that references to them last
};

}  // namespace lacuna::optim
