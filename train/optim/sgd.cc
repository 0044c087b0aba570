#include "lacuna/train/optim/sgd.h"

#include <utility>

namespace lacuna::optim {

SGD::SGD(std::vector<Tensor> parameters, const SGDOptions& options)
    : Optimizer("SGD", std::move(parameters)), options_(options) {
  plan(1);  // reports a bad option now
}

Optimizer::Plan SGD::plan(int64_t step) const {
  const auto [lr, momentum, dampening, weight_decay, nesterov] = options_;
  check_not_negative("lr", lr);
  check_not_negative("momentum", momentum);
  check_not_negative("dampening", dampening);
  check_not_negative("weight_decay", weight_decay);
  if (nesterov && (momentum == 0 || dampening != 0)) {
    fail("SGD", "nesterov needs a momentum and no dampening");
  }
  if (momentum == 0) return {fn::Descent{lr, weight_decay}, weight_decay != 0};
  // The velocity starts as the first gradient, undamped.
  return {fn::Momentum{lr, weight_decay, momentum, step == 1 ? 1 : 1 - dampening, nesterov}, true};
}

}  // namespace lacuna::optim
