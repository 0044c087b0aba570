#pragma once

// When an update leaves the rows without a gradient for later.

#include <optional>
#include <span>
#include <utility>

#include "lacuna/tensor/dense/deferred_updates.h"

namespace lacuna::optim {

/// What a rule does to a row without a gradient, if that can be deferred. `dtype` is the one that
/// it computes in.
std::optional<fn::IdleStep> idle_step_of(const UpdateRule& rule, DType dtype);

/// Whether the updates of these tensors can be deferred, and that saves time for a gradient of so
/// many rows.
bool is_worth_deferring(const DenseTensor& parameter, std::span<const DenseTensor> states,
                        int64_t listed_rows);

/// An optimizer's hold on the deferred updates of a parameter. They are settled when it ends.
class Deferral {
 public:
  Deferral() = default;
  Deferral(const DenseTensor& parameter, std::span<const DenseTensor> states)
      : updates_(Ref<dense::DeferredUpdates>::make(parameter, states)) {}
  Deferral(Deferral&& other) noexcept = default;
  Deferral& operator=(Deferral other) noexcept {
    std::swap(updates_, other.updates_);
    return *this;
  }
  ~Deferral() {
    if (updates_) updates_->close();
  }

  explicit operator bool() const { return static_cast<bool>(updates_); }
  dense::DeferredUpdates* operator->() const { return updates_.get(); }

 private:
  Ref<dense::DeferredUpdates> updates_;
};

}  // namespace lacuna::optim
