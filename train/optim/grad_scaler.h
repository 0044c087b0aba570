#pragma once

/// \file
/// Loss scaling, for training in Half.

#include <string>
#include <vector>

#include "lacuna/train/optim/optimizer.h"

namespace lacuna::optim {

/// The options of GradScaler.
struct GradScalerOptions {
  /// The first scale.
  double init_scale = 65536;
  /// The factor by which the scale grows after `growth_interval` steps without an overflow.
  double growth_factor = 2;
  /// The factor by which it shrinks after an overflow.
  double backoff_factor = 0.5;
  /// See `growth_factor`.
  int64_t growth_interval = 2000;
};

/// Multiplies a loss by a large number, so that small gradients are not rounded to zero in Half,
/// and divides the parameters' gradients by it again. BFloat16 has the range of Float, and needs
/// none.
///
///     scaler.scale(loss).backward();
///     scaler.step(optimizer);
///     scaler.update();
class GradScaler : public Stateful {
 public:
  /// Makes a scaler.
  explicit GradScaler(const GradScalerOptions& options = {});

  /// Returns the loss times the scale, in Float if the loss has a half type.
  Tensor scale(const Tensor& loss) const;

  /// Divides the gradients of an optimizer's parameters by the scale, unless that has been done
  /// since the last update(). Call it before you clip or read them. The parameters may not be Half.
  void unscale_(const Optimizer& optimizer);

  /// Unscales the gradients, and steps the optimizer unless one of them is infinite or NaN. Returns
  /// whether it stepped. On a GPU, the host waits for that answer.
  bool step(Optimizer& optimizer);

  /// Adjusts the scale for the next step. Call it once after all optimizers have stepped.
  void update();

  /// Returns the present scale.
  double get_scale() const { return scale_; }

  /// Adds the scale, and the number of steps since it changed, to `state`.
  void write_state(const std::string& prefix, StateDict& state) const override;
  /// Arranges for `load` to restore them.
  void read_state(const std::string& prefix, StateLoad& load) override;

 private:
  struct Unscaled {
    const Optimizer* optimizer;
    bool is_finite;
    bool has_stepped = false;
  };

  Unscaled& unscaled(const Optimizer& optimizer);

  GradScalerOptions options_;
  double scale_;
  int64_t good_steps_ = 0;
  std::vector<Unscaled> unscaled_;
};

}  // namespace lacuna::optim
