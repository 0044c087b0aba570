#pragma once

#include <cstdint>
#include <vector>

#include "lacuna/train/optim/optimizer.h"

namespace lacuna::optim {

struct AdagradOptions {
  double lr = 1e-2;
  double lr_decay = 0;
  double weight_decay = 0;
  double initial_accumulator_value = 0;
  double eps = 1e-10;
};

/// Adagrad (Duchi, Hazan and Singer, 2011). Without decay, it touches only a sparse gradient's
/// rows.
class Adagrad final : public Optimizer {
 public:
  explicit Adagrad(std::vector<Tensor> parameters, const AdagradOptions& options = {});

  /// These may be changed between steps.
  AdagradOptions& options() { return options_; }

 private:
  Plan plan(int64_t step) const override;

  AdagradOptions options_;
};

}  // namespace lacuna::optim
