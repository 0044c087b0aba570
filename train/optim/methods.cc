#include "lacuna/train/optim/methods.h"

#include <array>
#include <cmath>
#include <span>
#include <string_view>
#include <utility>

#include "lacuna/train/optim/internal/recipe.h"

namespace lacuna::optim {
namespace {

using enum Recipe::Rows;
using Named = std::pair<const char*, double>;

void check_not_negative(std::string_view op, std::initializer_list<Named> options) {
  for (const auto& [name, value] : options) {
    if (value < 0 || !std::isfinite(value))
      fail(op, name, " must be finite and not negative, but is ", value);
  }
}

void check_fractions(std::string_view op, std::initializer_list<Named> options) {
  for (const auto& [name, value] : options) {
    if (!(value >= 0 && value < 1)) fail(op, name, " must be in [0, 1), but is ", value);
  }
}

template <class Options>
Recipe adam_recipe(const Options& options, int64_t step, Recipe::Rows rows, bool shrinks) {
  static constexpr std::array kStates = {"exp_avg", "exp_avg_sq"};
  const auto [lr, betas, eps, weight_decay] = options;
  const auto [beta1, beta2] = betas;
  check_not_negative(Options::kName, {{"lr", lr}, {"eps", eps}, {"weight_decay", weight_decay}});
  check_fractions(Options::kName, {{"the first beta", beta1}, {"the second beta", beta2}});
  const auto correction = [&](double beta) {
    return 1 - std::pow(beta, static_cast<double>(step));
  };
  return {fn::Adam{lr / correction(beta1), shrinks ? 0 : weight_decay, beta1, beta2,
                   1 / std::sqrt(correction(beta2)), eps, shrinks ? 1 - lr * weight_decay : 1},
          rows, kStates};
}

Recipe recipe_for(const SGDOptions& options, int64_t /*step*/) {
  constexpr std::string_view kName = SGDOptions::kName;
  const auto [lr, momentum, dampening, weight_decay, nesterov] = options;
  static constexpr std::array kStates = {"momentum_buffer"};
  check_not_negative(kName, {{"lr", lr},
                             {"momentum", momentum},
                             {"dampening", dampening},
                             {"weight_decay", weight_decay}});
  if (nesterov && (momentum == 0 || dampening != 0))
    fail(kName, "nesterov needs a momentum and no dampening");
  if (momentum == 0)
    return {fn::Descent{lr, weight_decay}, weight_decay == 0 ? kWithGradient : kAll};
  return {fn::Momentum{lr, weight_decay, momentum, 1 - dampening, nesterov}, kAll, kStates};
}

Recipe recipe_for(const AdagradOptions& options, int64_t step) {
  constexpr std::string_view kName = AdagradOptions::kName;
  const auto [lr, lr_decay, weight_decay, initial_accumulator_value, eps, row_wise] = options;
  static constexpr std::array kStates = {"sum"};
  check_not_negative(kName, {{"lr", lr},
                             {"lr_decay", lr_decay},
                             {"weight_decay", weight_decay},
                             {"initial_accumulator_value", initial_accumulator_value},
                             {"eps", eps}});
  const double rate = lr / (1 + static_cast<double>(step - 1) * lr_decay);
  return {fn::Adagrad{rate, weight_decay, eps}, weight_decay == 0 ? kWithGradient : kAll, kStates,
          initial_accumulator_value, row_wise};
}

Recipe recipe_for(const RMSpropOptions& options, int64_t /*step*/) {
  constexpr std::string_view kName = RMSpropOptions::kName;
  const auto [lr, alpha, eps, weight_decay, momentum, centered] = options;
  static constexpr std::array kStates = {"square_avg", "grad_avg", "momentum_buffer"};
  check_not_negative(
      kName, {{"lr", lr}, {"eps", eps}, {"weight_decay", weight_decay}, {"momentum", momentum}});
  check_fractions(kName, {{"alpha", alpha}});
  if (momentum != 0 || centered)
    return {fn::RmsProp<true>{lr, weight_decay, alpha, eps, momentum, centered}, kAll, kStates};
  return {fn::RmsProp<false>{lr, weight_decay, alpha, eps, 0, false}, kAll,
          std::span(kStates).first(1)};
}

Recipe recipe_for(const AdamOptions& options, int64_t step) {
  return adam_recipe(options, step, kAll, /*shrinks=*/false);
}

Recipe recipe_for(const AdamWOptions& options, int64_t step) {
  return adam_recipe(options, step, kAll, /*shrinks=*/true);
}

Recipe recipe_for(const LazyAdamOptions& options, int64_t step) {
  return adam_recipe(options, step, kNonZero, /*shrinks=*/false);
}

}  // namespace

template <class Options>
void OptimizerOf<Options>::add_param_group(const std::vector<Tensor>& parameters,
                                           const Options& options) {
  recipe_for(options, 1);  // reports a bad option now
  add_parameters(parameters, groups_.size());
  groups_.push_back(std::make_unique<Options>(options));
}

template <class Options>
Recipe OptimizerOf<Options>::recipe(size_t group, int64_t step) const {
  return recipe_for(*groups_[group], step);
}

template class OptimizerOf<SGDOptions>;
template class OptimizerOf<AdagradOptions>;
template class OptimizerOf<RMSpropOptions>;
template class OptimizerOf<AdamOptions>;
template class OptimizerOf<AdamWOptions>;
template class OptimizerOf<LazyAdamOptions>;

}  // namespace lacuna::optim
