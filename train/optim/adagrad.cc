#include "lacuna/train/optim/adagrad.h"

#include <utility>

namespace lacuna::optim {

Adagrad::Adagrad(std::vector<Tensor> parameters, const AdagradOptions& options)
    : Optimizer("Adagrad", std::move(parameters)), options_(options) {
  plan(1);  // reports a bad option now
}

Optimizer::Plan Adagrad::plan(int64_t step) const {
  const auto [lr, lr_decay, weight_decay, initial_accumulator_value, eps] = options_;
  check_not_negative("lr", lr);
  check_not_negative("lr_decay", lr_decay);
  check_not_negative("weight_decay", weight_decay);
  check_not_negative("initial_accumulator_value", initial_accumulator_value);
  check_not_negative("eps", eps);
  const double rate = lr / (1 + static_cast<double>(step - 1) * lr_decay);
  return {fn::Adagrad{rate, weight_decay, eps}, weight_decay != 0, initial_accumulator_value};
}

}  // namespace lacuna::optim
