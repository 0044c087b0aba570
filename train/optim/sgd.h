#pragma once

#include <cstdint>
#include <vector>

#include "lacuna/train/optim/optimizer.h"

namespace lacuna::optim {

struct SGDOptions {
  double lr = 1e-3;
  double momentum = 0;
  double dampening = 0;
  double weight_decay = 0;
  bool nesterov = false;
};

/// Stochastic gradient descent. Without momentum and decay, it touches only a sparse gradient's
/// rows.
class SGD final : public Optimizer {
 public:
  explicit SGD(std::vector<Tensor> parameters, const SGDOptions& options = {});

  /// These may be changed between steps.
  SGDOptions& options() { return options_; }

 private:
  Plan plan(int64_t step) const override;

  SGDOptions options_;
};

}  // namespace lacuna::optim
