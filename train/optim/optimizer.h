#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lacuna/train/state_dict.h"

namespace lacuna::optim {

struct Recipe;

/// Updates dense or sparse parameters from their gradients, each in one pass.
///
/// The result is the same whether a gradient is dense or sparse. Where the maths leaves a row
/// without a gradient alone, a sparse gradient costs only its rows. A parameter of a half type has
/// Float state and is rounded stochastically, so that updates smaller than its spacing still add
/// up. If a parameter gets another pattern or more rows, its state follows entry by entry.
class Optimizer : public Stateful {
 public:
  ~Optimizer() override;

  /// Makes each parameter's gradient undefined.
  void zero_grad() const;

  /// Updates each parameter that has a gradient. If it throws, none has changed.
  void step();

  const std::vector<Tensor>& parameters() const { return parameters_; }

  /// Parameters come in groups, each with its own options. The constructor's are group 0.
  virtual size_t group_count() const = 0;
  virtual double lr(size_t group = 0) const = 0;
  virtual void set_lr(double lr, size_t group = 0) = 0;

  /// The state is each group's learning rate, and each parameter's step count and running values.
  void write_state(const std::string& prefix, StateDict& state) const override;
  void read_state(const std::string& prefix, StateLoad& load) override;

 protected:
  explicit Optimizer(std::string_view name);
  Optimizer(Optimizer&& other) noexcept;
  Optimizer& operator=(Optimizer&& other) noexcept;

  /// The parameters are leaves that the optimizer does not have yet.
  void add_parameters(const std::vector<Tensor>& parameters, size_t group);

  /// The recipe for a parameter's `step`-th update, counting from 1.
  virtual Recipe recipe(size_t group, int64_t step) const = 0;

 private:
  struct Slot;

  void check_new_parameter(const Tensor& parameter, size_t i) const;
  void read_parameter_state(const std::string& name, size_t i, StateLoad& load);

  std::string_view name_;
  std::vector<Tensor> parameters_;
  std::unordered_map<const void*, size_t> numbers_;  // of the parameters
  std::vector<Slot> slots_;
};

/// The optimizer of a method, which its options define.
template <class Options>
class OptimizerOf final : public Optimizer {
 public:
  explicit OptimizerOf(const std::vector<Tensor>& parameters, const Options& options = {})
      : Optimizer(Options::kName) {
    add_param_group(parameters, options);
  }

  void add_param_group(const std::vector<Tensor>& parameters, const Options& options);

  /// These may be changed between steps.
  Options& options(size_t group = 0) { return groups_[checked(group)]; }

  size_t group_count() const override { return groups_.size(); }
  double lr(size_t group = 0) const override { return groups_[checked(group)].lr; }
  void set_lr(double lr, size_t group = 0) override { options(group).lr = lr; }

 private:
  Recipe recipe(size_t group, int64_t step) const override;

  size_t checked(size_t group) const {
    if (group >= groups_.size())
      fail(Options::kName, "there is no group ", group, " among ", groups_.size());
    return group;
  }

  std::deque<Options> groups_;
};

}  // namespace lacuna::optim
