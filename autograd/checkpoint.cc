#include "lacuna/autograd/checkpoint.h"

#include <algorithm>
#include <deque>
#include <optional>
#include <string_view>
#include <utility>

#include "lacuna/autograd/autocast.h"
#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/engine/anomaly.h"
#include "lacuna/engine/modes.h"
#include "lacuna/engine/recomputation.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/runtime/device_guard.h"

namespace lacuna::autograd {
namespace {

constexpr std::string_view kCheckpoint = "checkpoint";

// Fingerprints of the saved values are enough to keep the gradient right. Those of the outputs also
// catch a change to a tensor that backward does not use, such as a final bias.
std::vector<engine::Fingerprint> fingerprints(const variable_list& outputs) {
  std::vector<engine::Fingerprint> prints;
  for (const Tensor& y : outputs) {
    if (y.requires_grad()) prints.emplace_back(value_of(kCheckpoint, y));
  }
  return prints;
}

class CheckpointedCall final : public engine::Recomputation {
 public:
  CheckpointedCall(ListFunction f, const variable_list& inputs) : f_(std::move(f)) {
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
    std::string_view name() const override { return kCheckpoint; }
    void backward(const engine::BackwardCall& /*call*/) override {}
  };

  void run_again() override {
    const DefaultDeviceGuard where(default_device_);
    const AutocastGuard precision(autocast_dtype_);
    variable_list inputs;
    for (const engine::SavedValue& x : inputs_) inputs.emplace_back(x.unpack(name_));
    const AutoGradMode recording(true);
    const std::vector prints = fingerprints(f_(inputs));
    if (prints_ && prints != *prints_) fail_to_repeat();
  }

  bool has_finished_first_run() const override { return prints_.has_value(); }

  void forget_function() noexcept override {
    f_ = nullptr;
    inputs_.clear();
  }

  ListFunction f_;
  Name name_;
  std::deque<engine::SavedValue> inputs_;
  std::optional<std::vector<engine::Fingerprint>> prints_;  // once the first run is over
  Device default_device_ = resolve(default_device());
  DType autocast_dtype_ = get_autocast_dtype();
};

}  // namespace

variable_list checkpoint(ListFunction f, const variable_list& inputs) {
  return GradMode::is_enabled() ? Ref<CheckpointedCall>::make(std::move(f), inputs)->run(inputs)
                                : f(inputs);
}

Tensor checkpoint(TensorFunction f, const variable_list& inputs) {
  return checkpoint([f = std::move(f)](const variable_list& x) { return variable_list{f(x)}; },
                    inputs)[0];
}

}  // namespace lacuna::autograd
