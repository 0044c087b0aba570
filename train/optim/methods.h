#pragma once

/// \file
/// The optimizers, whose options and defaults are libtorch's.

#include <string_view>
#include <tuple>

#include "lacuna/train/optim/optimizer.h"

namespace lacuna::optim {

/// The options of SGD.
struct SGDOptions {
  /// The learning rate.
  double lr = 1e-3;
  /// The factor by which the velocity decays at each step; 0 for no momentum.
  double momentum = 0;
  /// The fraction of each gradient that is left out of the velocity.
  double dampening = 0;
  /// The L2 penalty: this multiple of the parameter is added to its gradient.
  double weight_decay = 0;
  /// Whether to use Nesterov momentum, which needs a momentum and no dampening.
  bool nesterov = false;

  /// The name of the method in error messages and profiles.
  static constexpr std::string_view kName = "SGD";
};

/// Stochastic gradient descent.
using SGD = OptimizerOf<SGDOptions>;

/// The options of Adagrad.
struct AdagradOptions {
  /// The learning rate.
  double lr = 1e-2;
  /// The decay of the learning rate, which after t steps is divided by 1 + t·lr_decay.
  double lr_decay = 0;
  /// The L2 penalty: this multiple of the parameter is added to its gradient.
  double weight_decay = 0;
  /// The value at which the sums of squared gradients start.
  double initial_accumulator_value = 0;
  /// The number added to the denominator, to avoid dividing by zero.
  double eps = 1e-10;
  /// Whether to keep one accumulator for each row, which sums the mean of the row's squared
  /// gradients. This nearly halves the memory of a table and its state.
  bool row_wise = false;

  /// The name of the method in error messages and profiles.
  static constexpr std::string_view kName = "Adagrad";
};

/// Adagrad (Duchi, Hazan and Singer, 2011). With weight decay, each step touches the whole
/// parameter.
using Adagrad = OptimizerOf<AdagradOptions>;

/// The options of RMSprop.
struct RMSpropOptions {
  /// The learning rate.
  double lr = 1e-2;
  /// The decay rate of the moving average of squared gradients.
  double alpha = 0.99;
  /// The number added to the denominator, to avoid dividing by zero.
  double eps = 1e-8;
  /// The L2 penalty: this multiple of the parameter is added to its gradient.
  double weight_decay = 0;
  /// The factor by which the velocity decays at each step; 0 for no momentum.
  double momentum = 0;
  /// Whether to normalise by the gradient's estimated variance instead of its mean square.
  bool centered = false;

  /// The name of the method in error messages and profiles.
  static constexpr std::string_view kName = "RMSprop";
};

/// RMSprop (Tieleman and Hinton, 2012). With weight decay, each step touches the whole parameter.
using RMSprop = OptimizerOf<RMSpropOptions>;

/// The options of Adam.
struct AdamOptions {
  /// The learning rate.
  double lr = 1e-3;
  /// The decay rates of the moving averages of the gradient and of its square.
  std::tuple<double, double> betas = {0.9, 0.999};
  /// The number added to the denominator, to avoid dividing by zero.
  double eps = 1e-8;
  /// The L2 penalty: this multiple of the parameter is added to its gradient.
  double weight_decay = 0;

  /// The name of the method in error messages and profiles.
  static constexpr std::string_view kName = "Adam";
};

/// Adam (Kingma and Ba, 2015). With weight decay, each step touches the whole parameter, which
/// AdamW avoids.
using Adam = OptimizerOf<AdamOptions>;

/// The options of AdamW.
struct AdamWOptions {
  /// The learning rate.
  double lr = 1e-3;
  /// The decay rates of the moving averages of the gradient and of its square.
  std::tuple<double, double> betas = {0.9, 0.999};
  /// The number added to the denominator, to avoid dividing by zero.
  double eps = 1e-8;
  /// The decoupled weight decay: each step multiplies the parameter by 1 - lr·weight_decay.
  double weight_decay = 1e-2;

  /// The name of the method in error messages and profiles.
  static constexpr std::string_view kName = "AdamW";
};

/// Adam with decoupled weight decay, which shrinks the weights directly (Loshchilov and Hutter,
/// 2019).
using AdamW = OptimizerOf<AdamWOptions>;

/// The options of LazyAdam.
struct LazyAdamOptions {
  /// The learning rate.
  double lr = 1e-3;
  /// The decay rates of the moving averages of the gradient and of its square.
  std::tuple<double, double> betas = {0.9, 0.999};
  /// The number added to the denominator, to avoid dividing by zero.
  double eps = 1e-8;
  /// The L2 penalty, which applies only to the rows that a step updates.
  double weight_decay = 0;

  /// The name of the method in error messages and profiles.
  static constexpr std::string_view kName = "LazyAdam";
};

/// Adam that skips the rows whose gradient is all zero. Such a row keeps its weights and moments,
/// and does not decay. Bias correction counts all of the parameter's steps. In a sparse parameter,
/// each entry counts as a row.
using LazyAdam = OptimizerOf<LazyAdamOptions>;

}  // namespace lacuna::optim
