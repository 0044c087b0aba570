#include "lacuna/train/optim/adam.h"

#include <cmath>
#include <utility>

namespace lacuna::optim {

Adam::Adam(std::vector<Tensor> parameters, AdamOptions options)
    : Optimizer("Adam", std::move(parameters)), options_(std::move(options)) {
  plan(1);  // reports a bad option now
}

Optimizer::Plan Adam::plan(int64_t step) const {
  const auto [lr, betas, eps, weight_decay] = options_;
  const auto [beta1, beta2] = betas;
  check_not_negative("lr", lr);
  check_fraction("the first beta", beta1);
  check_fraction("the second beta", beta2);
  check_not_negative("eps", eps);
  check_not_negative("weight_decay", weight_decay);
  const auto correction = [&](double beta) {
    return 1 - std::pow(beta, static_cast<double>(step));
  };
  return {fn::Adam{lr / correction(beta1), weight_decay, beta1, beta2,
                   1 / std::sqrt(correction(beta2)), eps},
          true};
}

}  // namespace lacuna::optim
