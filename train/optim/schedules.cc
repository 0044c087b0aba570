#include "lacuna/train/optim/schedules.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/span.h"

namespace lacuna::optim {
namespace {

int64_t checked_positive(std::string_view op, std::string_view what, int64_t count) {
  if (count < 1) fail(op, what, " must be positive, not ", count);
  return count;
}

double share(int64_t done, int64_t total) {
  return std::min(1.0, static_cast<double>(done) / static_cast<double>(total));
}

// The rate once its schedule has moved from `before` to `after`.
double followed(double rate, double before, double after, double floor) {
  if (rate == before) return after;
  if (after == before) return rate;
  if (before == floor) return rate + (after - before);
  return floor + (rate - floor) * ((after - floor) / (before - floor));
}

Tensor as_tensor(const std::vector<double>& rates) {
  return tensor(rates, dtype(kDouble).device(kCPU));
}

}  // namespace

LRScheduler::LRScheduler(Optimizer& optimizer, Schedule schedule)
    : LRScheduler(optimizer, std::move(schedule), {0, 0}) {}

LRScheduler::LRScheduler(Optimizer& optimizer, Schedule schedule, Floor floor)
    : optimizer_(&optimizer), schedule_(std::move(schedule)), floor_(floor) {
  apply();
}

void LRScheduler::step() {
  ++steps_;
  apply();
}

void LRScheduler::apply() {
  for (size_t group = 0; group < optimizer_->group_count(); ++group) {
    const double rate = optimizer_->lr(group);
    if (group == initial_rates_.size()) {
      // Another schedule may be holding the rate at 0. Ratios cannot be taken from 0, so this
      // schedule starts from 1 instead.
      initial_rates_.push_back(rate == 0 && schedule_(steps_, 0) == 0 ? 1 : rate);
      scheduled_rates_.push_back(initial_rates_.back());
    }
    const double after = schedule_(steps_, initial_rates_[group]);
    const double before = std::exchange(scheduled_rates_[group], after);
    optimizer_->set_lr(followed(rate, before, after, steps_ > floor_.after_steps ? floor_.rate : 0),
                       group);
    // Setting the rate to 0 would erase what others have done to it, so that factor moves into the
    // initial rate, for when the schedule rises again.
    if (after == 0 && before != 0) initial_rates_[group] *= rate / before;
  }
}

void LRScheduler::write_state(const std::string& prefix, StateDict& state) const {
  std::vector<double> rates(initial_rates_.size());
  for (size_t group = 0; group < rates.size(); ++group) rates[group] = optimizer_->lr(group);
  state[prefix + "step"] = tensor(steps_, kCPU);
  state[prefix + "initial_lr"] = as_tensor(initial_rates_);
  state[prefix + "scheduled_lr"] = as_tensor(scheduled_rates_);
  state[prefix + "lr"] = as_tensor(rates);
}

void LRScheduler::read_state(const std::string& prefix, StateLoad& load) {
  const std::optional<int64_t> steps = load.try_take_count(prefix + "step");
  // Groups that were added after the last step are not in the state.
  const Tensor saved = load.peek(prefix + "initial_lr");
  const Tensor like = as_tensor(std::vector<double>(
      std::min<size_t>(optimizer_->group_count(), saved.defined() ? saved.numel() : 0)));
  const auto take_rates = [&](const char* name, bool required) {
    const Tensor found = required || load.peek(prefix + name).defined()
                             ? load.take_like(prefix + name, like)
                             : Tensor();
    const Tensor rates = found.defined() ? found.contiguous() : as_tensor({});
    return std::ranges::to<std::vector>(as_span<const double>(rates));
  };
  std::vector initial = take_rates("initial_lr", true);
  std::vector scheduled = take_rates("scheduled_lr", false);
  std::vector rates = take_rates("lr", false);
  if (!steps || initial.empty()) return;

  // In format version 1 the schedule alone decided the rate.
  while (scheduled.size() < initial.size())
    scheduled.push_back(schedule_(*steps, initial[scheduled.size()]));
  if (rates.empty()) rates = scheduled;
  load.on_success([=, this] {
    steps_ = *steps;
    initial_rates_ = initial;
    scheduled_rates_ = scheduled;
    for (size_t group = 0; group < rates.size(); ++group) optimizer_->set_lr(rates[group], group);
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
    : LRScheduler(
          optimizer,
          [=, falling = checked_positive("CosineAnnealingLR", "the steps after the warm-up",
                                         steps - warmup_steps)](int64_t done, double initial) {
            if (done < warmup_steps) return initial * share(done + 1, warmup_steps);
            return eta_min +
                   (initial - eta_min) *
                       (1 + std::cos(std::numbers::pi * share(done - warmup_steps, falling))) / 2;
          },
          {eta_min, warmup_steps}) {}

}  // namespace lacuna::optim
