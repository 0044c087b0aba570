#include "lacuna/train/optim/internal/deferral.h"

#include <algorithm>
#include <array>
#include <variant>

namespace lacuna::optim {
namespace {

using IdleStep = std::optional<fn::IdleStep>;

// A dense update multiplies by the factor as its dtype has it. Over thousands of steps, that shows.
double as_computed(double factor, DType dtype) {
  return dtype == kFloat ? static_cast<float>(factor) : factor;
}

// Reads the map of a rule that is linear without a gradient off what it does to unit vectors.
// `states` are as in fn::IdleStep.
template <class Rule>
fn::IdleStep linear_step(const Rule& rule, DType dtype, std::array<int, fn::kMaxStates> states) {
  using Point = std::array<double, 1 + fn::kMaxStates>;  // the weight, and then the rule's states
  const auto image = [&](int from, int to) {
    if (from < -1 || to < -1) return 0.0;
    Point point = {};
    point[1 + from] = 1;
    rule(point[0], 0.0, &point[1]);
    return point[1 + to];
  };
  constexpr int kWeight = -1;
  const auto state = [&](int role) { return states[role] < 0 ? -2 : states[role]; };
  const auto decay = [&](int role) { return as_computed(image(state(role), state(role)), dtype); };
  return {.map = {image(kWeight, kWeight),
                  image(state(0), kWeight),
                  image(kWeight, state(0)),
                  decay(0),
                  {decay(1), decay(2)}},
          .states = {states[0], states[1], states[2]}};
}

IdleStep idle_step(const auto& /*rule*/, DType /*dtype*/) { return std::nullopt; }

IdleStep idle_step(const fn::Descent& rule, DType dtype) {
  return linear_step(rule, dtype, {-1, -1, -1});
}

IdleStep idle_step(const fn::Momentum& rule, DType dtype) {
  return linear_step(rule, dtype, {0, -1, -1});
}

template <bool kFull>
IdleStep idle_step(const fn::RmsProp<kFull>& rule, DType dtype) {
  if (rule.weight_decay != 0) return std::nullopt;
  return linear_step(rule, dtype, {kFull ? 2 : -1, 0, kFull ? 1 : -1});
}

// The series needs an eps to scale by, and steps that shrink.
IdleStep idle_step(const fn::Adam& rule, DType dtype) {
  if (rule.weight_decay != 0 || rule.eps < 1e-30 || rule.beta1 * rule.beta1 >= rule.beta2)
    return std::nullopt;
  return fn::IdleStep{.map = {.weight = as_computed(rule.shrinkage, dtype),
                              .momentum = as_computed(rule.beta1, dtype),
                              .averages = {as_computed(rule.beta2, dtype), 0}},
                      .states = {0, 1, -1},
                      .corrected_rate = rule.corrected_rate,
                      .root_correction = rule.root_correction,
                      .eps = rule.eps};
}

}  // namespace

std::optional<fn::IdleStep> idle_step_of(const UpdateRule& rule, DType dtype) {
  return std::visit([&](const auto& chosen) { return idle_step(chosen, dtype); }, rule);
}

bool is_worth_deferring(const DenseTensor& parameter, std::span<const DenseTensor> states,
                        int64_t listed_rows) {
  constexpr int64_t kCheapElements = 1 << 15;  // which take about as long as the bookkeeping
  const auto is_private = [](const DenseTensor& x) {
    return x.is_contiguous() && x.numel() * element_size(x.dtype()) == x.storage()->nbytes() &&
           !x.storage()->is_exposed();
  };
  const int64_t width = product(parameter.sizes().slice(1));
  // A listed row is visited twice and at random, which costs as much as streaming through three.
  return (parameter.size(0) - 3 * listed_rows) * width >= kCheapElements &&
         !parameter.device().is_meta() && is_private(parameter) &&
         std::ranges::all_of(states, is_private);
}

}  // namespace lacuna::optim
