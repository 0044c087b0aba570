#pragma once

#include <functional>
#include <string>
#include <vector>

#include "lacuna/train/optim/optimizer.h"

namespace lacuna::optim {

/// Changes an optimizer's learning rates as it is made, and then at each step(). The optimizer must
/// outlive it.
///
/// Each step multiplies a rate by the ratio between the schedule's new value and its last one. So
/// several schedules combine, and a rate that you set yourself is followed from there.
class LRScheduler : public Stateful {
 public:
  /// The rate after some steps, for a group that started with `initial`.
  using Schedule = std::function<double(int64_t steps, double initial)>;

  LRScheduler(Optimizer& optimizer, Schedule schedule);
  void step();

  void write_state(const std::string& prefix, StateDict& state) const override;
  void read_state(const std::string& prefix, StateLoad& load) override;

 protected:
  /// After some steps, the ratio applies to how far a rate lies above the floor that it falls to.
  struct Floor {
    double rate;
    int64_t after_steps;
  };

  LRScheduler(Optimizer& optimizer, Schedule schedule, Floor floor);

 private:
  void apply();

  Optimizer* optimizer_;
  Schedule schedule_;
  Floor floor_;
  std::vector<double> initial_rates_;
  std::vector<double> scheduled_rates_;  // the schedule's last values
  int64_t steps_ = 0;
};

/// Multiplies the rate by `gamma` after every `step_size` steps.
struct StepLR : LRScheduler {
  StepLR(Optimizer& optimizer, int64_t step_size, double gamma = 0.1);
};

/// Raises the rate evenly over the first `steps` steps, from 1 / steps of it to all of it.
struct WarmupLR : LRScheduler {
  WarmupLR(Optimizer& optimizer, int64_t steps);
};

/// After any warm-up, lowers the rate along half a cosine, to reach `eta_min` after `steps` in all
/// and stay there.
struct CosineAnnealingLR : LRScheduler {
  CosineAnnealingLR(Optimizer& optimizer, int64_t steps, double eta_min = 0,
                    int64_t warmup_steps = 0);
};

}  // namespace lacuna::optim
