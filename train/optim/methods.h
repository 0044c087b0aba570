#pragma once

// The optimizers. Their options and defaults are libtorch's.

#include <string_view>
#include <tuple>

#include "lacuna/train/optim/optimizer.h"

namespace lacuna::optim {

struct SGDOptions {
  double lr = 1e-3;
  double momentum = 0;
  double dampening = 0;
  double weight_decay = 0;
  bool nesterov = false;

  static constexpr std::string_view kName = "SGD";
};

/// Stochastic gradient descent. Without momentum and decay, it touches only a sparse gradient's
/// rows.
using SGD = OptimizerOf<SGDOptions>;

struct AdagradOptions {
  double lr = 1e-2;
  double lr_decay = 0;
  double weight_decay = 0;
  double initial_accumulator_value = 0;
  double eps = 1e-10;
  /// Keeps one accumulator for each row, of the mean of its squares, which halves the memory of a
  /// table.
  bool row_wise = false;

  static constexpr std::string_view kName = "Adagrad";
};

/// Adagrad (Duchi, Hazan and Singer, 2011). Without decay, it touches only a sparse gradient's
/// rows.
using Adagrad = OptimizerOf<AdagradOptions>;

struct RMSpropOptions {
  double lr = 1e-2;
  double alpha = 0.99;
  double eps = 1e-8;
  double weight_decay = 0;
  double momentum = 0;
  bool centered = false;

  static constexpr std::string_view kName = "RMSprop";
};

/// RMSprop (Tieleman and Hinton, 2012). Its averages move in every row.
using RMSprop = OptimizerOf<RMSpropOptions>;

struct AdamOptions {
  double lr = 1e-3;
  std::tuple<double, double> betas = {0.9, 0.999};
  double eps = 1e-8;
  double weight_decay = 0;

  static constexpr std::string_view kName = "Adam";
};

/// Adam (Kingma and Ba, 2015). Its moments move every row, so a step costs the whole parameter even
/// when the gradient is sparse.
using Adam = OptimizerOf<AdamOptions>;

struct AdamWOptions {
  double lr = 1e-3;
  std::tuple<double, double> betas = {0.9, 0.999};
  double eps = 1e-8;
  double weight_decay = 1e-2;

  static constexpr std::string_view kName = "AdamW";
};

/// Adam whose decay shrinks the weights directly (Loshchilov and Hutter, 2019).
using AdamW = OptimizerOf<AdamWOptions>;

struct LazyAdamOptions {
  double lr = 1e-3;
  std::tuple<double, double> betas = {0.9, 0.999};
  double eps = 1e-8;
  double weight_decay = 0;

  static constexpr std::string_view kName = "LazyAdam";
};

/// Adam, except that a row whose gradient is all zero keeps its weights and moments, and does not
/// decay. Bias correction counts all of the parameter's steps. In a sparse parameter, each entry is
/// a row.
using LazyAdam = OptimizerOf<LazyAdamOptions>;

}  // namespace lacuna::optim
