#pragma once

#include <cstdint>
#include <string_view>

namespace lacuna {

/// A rule that the elements of a user's tensor must keep.
struct Requirement {
  enum class Kind : uint8_t {
    kIndices,  // each is in [0, bound)
    kOffsets,  // they rise from 0 to bound - 1, and never fall
    kZeros,    // each is zero; `what` is the whole message
  };

  Kind kind;
  std::string_view op;
  std::string_view what;
  int64_t bound;
};

/// An element that breaks a requirement.
struct Fault {
  /// Throws the error that describes it.
  [[noreturn]] void raise() const;

  Requirement broken;
  int64_t position;
  int64_t value;
  int64_t previous;  // the element before it
};

}  // namespace lacuna
