#include "lacuna/train/optim/grad_scaler.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/train/optim/clip.h"

namespace lacuna::optim {

GradScaler::GradScaler(const GradScalerOptions& options)
    : options_(options), scale_(options.init_scale) {
  if (!(scale_ > 0 && std::isfinite(scale_) && options.growth_factor >= 1 &&
        options.backoff_factor > 0 && options.backoff_factor <= 1 && options.growth_interval > 0))
    fail("GradScaler",
         "init_scale and growth_interval must be positive, growth_factor at least 1, and "
         "backoff_factor in (0, 1]");
}

Tensor GradScaler::scale(const Tensor& loss) const {
  return internal::widened("GradScaler", loss) * scale_;
}

GradScaler::Unscaled& GradScaler::unscaled(const Optimizer& optimizer) {
  if (const auto done = std::ranges::find(unscaled_, &optimizer, &Unscaled::optimizer);
      done != unscaled_.end())
    return *done;
  const std::vector<Tensor>& parameters = optimizer.parameters();
  if (std::ranges::contains(parameters, kHalf, &Tensor::dtype))
    fail("GradScaler",
         "unscaling a Half gradient would lose what scaling saved; keep the parameters in Float, "
         "under an AutocastGuard");
  // With no limit this only finds the norm, on which the ranks of a sharded table agree.
  const bool is_finite = std::isfinite(clip_grad_norm_(parameters, HUGE_VAL));
  Unscaled& entry = unscaled_.emplace_back(&optimizer, is_finite);
  for (const Tensor& parameter : parameters) {
    if (const Tensor grad = parameter.grad(); grad.defined())
      Tensor(value_of("GradScaler", grad).stored()).div_(scale_);
  }
  return entry;
}

void GradScaler::unscale_(const Optimizer& optimizer) { unscaled(optimizer); }

bool GradScaler::step(Optimizer& optimizer) {
  Unscaled& entry = unscaled(optimizer);
  if (entry.has_stepped)
    fail("GradScaler", "this optimizer has stepped already; call update() after each step");
  if (entry.is_finite) optimizer.step();
  entry.has_stepped = true;
  return entry.is_finite;
}

void GradScaler::update() {
  if (unscaled_.empty()) fail("GradScaler", "update() must follow step()");
  const bool overflowed = !std::ranges::all_of(unscaled_, &Unscaled::is_finite);
  unscaled_.clear();
  if (!overflowed && ++good_steps_ < options_.growth_interval) return;
  good_steps_ = 0;
  const double next = scale_ * (overflowed ? options_.backoff_factor : options_.growth_factor);
  if (next >= std::numeric_limits<float>::min() && next <= std::numeric_limits<float>::max())
    scale_ = next;
}

void GradScaler::write_state(const std::string& prefix, StateDict& state) const {
  state[prefix + "scale"] = tensor(scale_, dtype(kDouble).device(kCPU));
  state[prefix + "good_steps"] = tensor(good_steps_, kCPU);
}

void GradScaler::read_state(const std::string& prefix, StateLoad& load) {
  const Tensor saved = load.take_like(prefix + "scale", empty({}, dtype(kDouble).device(kCPU)));
  const int64_t good_steps = load.take_count(prefix + "good_steps");
  if (!saved.defined()) return;
  const auto scale = saved.item<double>();
  if (!(scale > 0 && std::isfinite(scale)))
    return load.report(prefix + "scale", "is not a positive number");
  load.on_success([this, scale, good_steps] {
    scale_ = scale;
    good_steps_ = good_steps;
  });
}

}  // namespace lacuna::optim
