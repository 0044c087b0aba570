#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "lacuna/train/optim/optimizer.h"

namespace lacuna::optim {

struct AdamOptions {
  double lr = 1e-3;
  std::tuple<double, double> betas = {0.9, 0.999};
  double eps = 1e-8;
  double weight_decay = 0;
};

/// Adam (Kingma and Ba, 2015). Its moments move every row, so a step costs the whole parameter even
/// when the gradient is sparse.
class Adam final : public Optimizer {
 public:
  explicit Adam(std::vector<Tensor> parameters, AdamOptions options = {});

  /// These may be changed between steps.
  AdamOptions& options() { return options_; }

 private:
  Plan plan(int64_t step) const override;

  AdamOptions options_;
};

}  // namespace lacuna::optim
