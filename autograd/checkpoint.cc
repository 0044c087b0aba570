#include "lacuna/autograd/checkpoint.h"

#include <algorithm>
#include <deque>
#include <optional>
#include <string_view>
#include <utility>

#include "lacuna/autograd/ops/checks.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/engine/anomaly.h"
#include "lacuna/engine/grad_mode.h"
#include "lacuna/engine/recomputation.h"
#include "lacuna/tensor/device_guard.h"

namespace lacuna::autograd {
namespace {

constexpr std::string_view kOp = "checkpoint";

// A number for each real output. Versions show a change to a tensor that is saved, and these a
// change to one that is only read, such as a bias.
variable_list fingerprints(const variable_list& outputs) {
  const ScopedValue unchecked(engine::detects_anomalies, false);
  variable_list prints;
  for (const Tensor& y : outputs) {
    if (!y.requires_grad() || y.is_meta()) continue;
    prints.push_back(ops::widened(kOp, Tensor(y.value(kOp).stored())).sin().sum());
  }
  return prints;
}

class Checkpoint final : public engine::Recomputation {
 public:
  Checkpoint(ListFunction f, const variable_list& inputs) : f_(std::move(f)) {
    for (const Tensor& x : inputs) inputs_.emplace_back().save(x, name_);
  }

  variable_list run(const variable_list& inputs) {
    const FirstRun scope(*this);
    variable_list outputs = f_(inputs);
    prints_ = fingerprints(outputs);
    return outputs;
  }

 private:
  // Saved values report their errors in the name of a node.
  struct Name final : engine::Node {
    std::string_view name() const override { return kOp; }
    void backward(const engine::BackwardCall& /*call*/) override {}
  };

  void run_again() override {
    const DefaultDeviceGuard where(default_device_);
    variable_list inputs;
    for (const engine::SavedValue& x : inputs_) inputs.emplace_back(x.unpack(name_));
    const variable_list prints = fingerprints(f_(inputs));
    const auto is_same = [](const Tensor& a, const Tensor& b) {
      return a.allclose(b, 0, 0, /*equal_nan=*/true);
    };
    if (prints_ && !std::ranges::equal(prints, *prints_, is_same)) fail_to_repeat();
  }

  ListFunction f_;
  Name name_;
  std::deque<engine::SavedValue> inputs_;
  std::optional<variable_list> prints_;  // once the first run is over
  Device default_device_ = resolve(default_device());
};

}  // namespace

variable_list checkpoint(ListFunction f, const variable_list& inputs) {
  return GradMode::is_enabled() ? Ref<Checkpoint>::make(std::move(f), inputs)->run(inputs)
                                : f(inputs);
}

Tensor checkpoint(TensorFunction f, const variable_list& inputs) {
  return checkpoint([f = std::move(f)](const variable_list& x) { return variable_list{f(x)}; },
                    inputs)[0];
}

}  // namespace lacuna::autograd
