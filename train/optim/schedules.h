#pragma once

/// \file
/// Learning rate schedules.

#include <functional>
#include <string>
#include <vector>

#include "lacuna/train/optim/optimizer.h"

namespace lacuna::optim {

/// Changes an optimizer's learning rates according to a schedule, once on construction and then at
/// each step(). The optimizer must outlive it.
///
/// Each step multiplies a rate by the ratio of the schedule's new value to its previous one.
/// Several schedulers therefore combine, and if you set a rate yourself the schedule continues from
/// it.
class LRScheduler : public Stateful {
 public:
  /// A function that gives the learning rate after `steps` steps, for a group whose rate started as
  /// `initial`.
  using Schedule = std::function<double(int64_t steps, double initial)>;

  /// Attaches a schedule to an optimizer, and applies its value for step 0.
  LRScheduler(Optimizer& optimizer, Schedule schedule);
  /// Advances the schedule by one step, and updates the learning rate of every group.
  void step();

  /// Adds the step count and each group's initial, scheduled and current rates to `state`.
  void write_state(const std::string& prefix, StateDict& state) const override;
  /// Arranges for `load` to restore the schedule and the optimizer's learning rates.
  void read_state(const std::string& prefix, StateLoad& load) override;

 protected:
  /// \cond INTERNAL
  /// The rate to which a schedule falls. After `after_steps` steps, each ratio scales only the part
  /// of a rate that lies above it.
  struct Floor {
    double rate;
    int64_t after_steps;
  };

  LRScheduler(Optimizer& optimizer, Schedule schedule, Floor floor);
  /// \endcond

 private:
  void apply();

  Optimizer* optimizer_;
  Schedule schedule_;
  Floor floor_;
  std::vector<double> initial_rates_;
  std::vector<double> scheduled_rates_;  // the schedule's last values
  int64_t steps_ = 0;
};

/// A schedule that lowers the learning rate in steps.
struct StepLR : LRScheduler {
  /// Multiplies the rate by `gamma` after every `step_size` steps.
  StepLR(Optimizer& optimizer, int64_t step_size, double gamma = 0.1);
};

/// A schedule that raises the learning rate linearly at the start of training.
struct WarmupLR : LRScheduler {
  /// Raises the rate over the first `steps` steps, from 1 / `steps` of its value to all of it.
  WarmupLR(Optimizer& optimizer, int64_t steps);
};

/// A schedule that lowers the learning rate along half a cosine, after an optional linear warm-up.
struct CosineAnnealingLR : LRScheduler {
  /// Lowers the rate to `eta_min` after `steps` steps, which include `warmup_steps`, and then keeps
  /// it there.
  CosineAnnealingLR(Optimizer& optimizer, int64_t steps, double eta_min = 0,
                    int64_t warmup_steps = 0);
};

}  // namespace lacuna::optim
