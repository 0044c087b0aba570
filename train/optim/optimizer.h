#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "lacuna/autograd/tensor.h"
#include "lacuna/tensor/kernels/update_rules.h"

namespace lacuna::optim {

/// Updates dense or sparse parameters from their gradients, each in one pass.
///
/// The result is the same whether a gradient is dense or sparse. Where the maths leaves a row
/// without a gradient alone, a sparse gradient costs only its rows.
class Optimizer {
 public:
  Optimizer(const Optimizer&) = delete;
  Optimizer& operator=(const Optimizer&) = delete;
  virtual ~Optimizer() = default;

  /// Makes each parameter's gradient undefined.
  void zero_grad() const;

  /// Updates each parameter that has a gradient. If it throws, none has changed.
  void step();

  const std::vector<Tensor>& parameters() const { return parameters_; }

 protected:
  /// One parameter's update.
  struct Plan {
    UpdateRule rule;
    bool moves_rows_without_gradient;
    double initial_state = 0;
  };

  /// The parameters are distinct floating-point leaves.
  Optimizer(std::string_view name, std::vector<Tensor> parameters);
  Optimizer(Optimizer&&) = default;
  Optimizer& operator=(Optimizer&&) = default;

  /// The plan for a parameter's `step`-th update, counting from 1. An error if an option is
  /// invalid.
  virtual Plan plan(int64_t step) const = 0;

  void check_not_negative(std::string_view option, double value) const;
  void check_fraction(std::string_view option, double value) const;

 private:
  struct State {
    std::vector<DenseTensor> tensors;
    int64_t steps = 0;
  };
  struct Update;

  Update prepare(const Tensor& parameter, const Tensor& grad, State& state) const;

  std::string_view name_;
  std::vector<Tensor> parameters_;
  std::vector<State> states_;
};

}  // namespace lacuna::optim
