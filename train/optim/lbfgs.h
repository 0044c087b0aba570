#pragma once

/// \file
/// The limited-memory BFGS method.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "lacuna/train/state_dict.h"

namespace lacuna::optim {

/// The options of LBFGS, whose defaults are libtorch's.
struct LBFGSOptions {
  /// The step length that each line search tries first.
  double lr = 1;
  /// The most iterations in one step().
  int64_t max_iter = 20;
  /// The number of evaluations of the loss after which step() starts no new iteration. The default
  /// is 1.25 × `max_iter`.
  std::optional<int64_t> max_eval = {};
  /// step() ends once no element of the gradient is larger than this.
  double tolerance_grad = 1e-7;
  /// step() ends once an iteration changes the loss, or every parameter, by no more than this.
  double tolerance_change = 1e-9;
  /// The number of past iterations from which the curvature is estimated. Each keeps two Double
  /// copies of the parameters.
  int64_t history_size = 100;
};

/// Minimises a smooth loss that is the same each time it is computed, in far fewer evaluations than
/// a gradient method takes. Each iteration searches for a step that meets the strong Wolfe
/// conditions.
///
/// Parameters and gradients may be dense or sparse. If the number of their elements changes, the
/// history is forgotten.
class LBFGS : public Stateful {
 public:
  /// Makes an optimizer for distinct floating-point leaves.
  explicit LBFGS(std::vector<Tensor> parameters, const LBFGSOptions& options = {});

  /// Makes each parameter's gradient undefined.
  void zero_grad() const;

  /// Does up to `max_iter` iterations, and returns the loss from before them. `closure` computes
  /// the loss, calls backward() on it and returns it; the gradients are cleared before each call. A
  /// loss that is not finite makes the search try a shorter step. If `closure` throws, the
  /// parameters keep their last accepted values.
  Tensor step(const std::function<Tensor()>& closure);

  /// Returns the options, which may be changed between steps.
  LBFGSOptions& options() { return options_; }

  /// Adds the history to `state`.
  void write_state(const std::string& prefix, StateDict& state) const override;
  /// Arranges for `load` to restore it.
  void read_state(const std::string& prefix, StateLoad& load) override;

 private:
  // What one iteration changed, with all parameters as one vector.
  struct Change {
    Tensor of_position;
    Tensor of_gradient;
    double curvature;  // their dot product
  };

  Tensor direction_for(const Tensor& gradient) const;
  void remember(const Tensor& of_position, const Tensor& of_gradient);

  std::vector<Tensor> parameters_;
  LBFGSOptions options_;
  std::vector<Change> history_;
};

}  // namespace lacuna::optim
