#pragma once

#include <utility>

namespace lacuna {

/// The base of guards, which belong to their scope: they can be neither copied nor moved.
class Scoped {
 public:
  Scoped(const Scoped&) = delete;
  Scoped& operator=(const Scoped&) = delete;

 protected:
  Scoped() = default;
  ~Scoped() = default;
};

/// Gives a variable another value for a scope.
template <class T>
class ScopedValue : Scoped {
 public:
  ScopedValue(T& variable, T value)
      : variable_(variable), before_(std::exchange(variable, std::move(value))) {}
  ~ScopedValue() { variable_ = std::move(before_); }

 private:
  T& variable_;
  T before_;
};

}  // namespace lacuna
