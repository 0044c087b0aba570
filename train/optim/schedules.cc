#include "lacuna/train/optim/schedules.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>
#include <string_view>
#include <utility>

#include "lacuna/autograd/ops/factories.h"

namespace lacuna::optim {
namespace {

int64_t checked_positive(std::string_view op, std::string_view what, int64_t count) {
  if (count < 1) fail(op, what, " must be positive, not ", count);
  return count;
}

double share(int64_t done, int64_t total) {
  return std::min(1.0, static_cast<double>(done) / static_cast<double>(total));
}

}  // namespace

LRScheduler::LRScheduler(Optimizer& optimizer, Schedule schedule)
    : optimizer_(&optimizer), schedule_(std::move(schedule)) {
  apply();
}

void LRScheduler::step() {
  ++steps_;
  apply();
}

void LRScheduler::apply() {
  for (size_t group = 0; group < optimizer_->group_count(); ++group) {
    if (group == initial_rates_.size()) initial_rates_.push_back(optimizer_->lr(group));
    optimizer_->set_lr(schedule_(steps_, initial_rates_[group]), group);
  }
}

void LRScheduler::write_state(const std::string& prefix, StateDict& state) const {
  state[prefix + "step"] = tensor(steps_, kCPU);
  state[prefix + "initial_lr"] = tensor(initial_rates_, dtype(kDouble).device(kCPU));
}

void LRScheduler::read_state(const std::string& prefix, StateLoad& load) {
  const int64_t steps = load.take_count(prefix + "step");
  const Tensor rates =
      load.take_like(prefix + "initial_lr", tensor(initial_rates_, dtype(kDouble).device(kCPU)));
  load.on_success([this, steps, rates] {
    steps_ = steps;
    for (int64_t group = 0; group < rates.numel(); ++group)
      initial_rates_[group] = rates[group].item<double>();
    apply();
  });
}

StepLR::StepLR(Optimizer& optimizer, int64_t step_size, double gamma)
    : LRScheduler(optimizer, [size = checked_positive("StepLR", "step_size", step_size), gamma](
                                 int64_t done, double initial) {
        const int64_t drops = done / size;
        return initial * std::pow(gamma, static_cast<double>(drops));
      }) {}

WarmupLR::WarmupLR(Optimizer& optimizer, int64_t steps)
    : LRScheduler(optimizer,
                  [total = checked_positive("WarmupLR", "steps", steps)](
                      int64_t done, double initial) { return initial * share(done + 1, total); }) {}

CosineAnnealingLR::CosineAnnealingLR(Optimizer& optimizer, int64_t steps, double eta_min,
                                     int64_t warmup_steps)
    : LRScheduler(optimizer, [=, falling = checked_positive(
                                     "CosineAnnealingLR", "the steps after the warm-up",
                                     steps - warmup_steps)](int64_t done, double initial) {
        if (done < warmup_steps) return initial * share(done + 1, warmup_steps);
        return eta_min +
               (initial - eta_min) *
                   (1 + std::cos(std::numbers::pi * share(done - warmup_steps, falling))) / 2;
      }) {}

}  // namespace lacuna::optim
