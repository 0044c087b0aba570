#pragma once

#include <optional>
#include <string_view>

#include "lacuna/engine/addend.h"
#include "lacuna/engine/variable_state.h"

namespace lacuna::engine {

/// An error in summing gradients begins with this name.
inline constexpr std::string_view kBackward = "backward";

/// Whether a gradient may be written to or kept: no graph is being recorded, nothing else can see
/// its memory, and that memory is Lacuna's own and does not overlap itself.
bool is_reusable(const Variable& grad);

/// The gradient if it is reusable, else a copy of it.
Variable own(Variable grad);

/// Computes held += incoming, on the incoming gradient's device, for both input buffers and leaves.
/// It is a two-phase commit, so that a backward pass can update all of its leaves or none.
class Accumulation {
 public:
  /// Does all that can fail, and leaves `held` as it is. `incoming` is defined.
  Accumulation(Variable& held, Variable incoming);

  void commit();

 private:
  Variable& held_;
  Device device_;
  Variable total_;                // the new value of `held`, unless that is added into
  std::optional<Addend> addend_;  // what is still to be added
};

}  // namespace lacuna::engine
