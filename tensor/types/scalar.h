#pragma once

/// \file
/// C++ numbers as arguments and results.

#include <cmath>
#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <limits>
#include <string_view>

#include "lacuna/tensor/runtime/error.h"
#include "lacuna/tensor/types/dtype.h"

namespace lacuna {

/// A C++ number of any type, held as a bool, an int64_t or a double.
class Scalar {
 public:
  /// Leaves the number uninitialised.
  Scalar() = default;

  /// Holds a number. Throws if it is an unsigned integer too large for int64_t.
  template <Number T>
  LACUNA_PORTABLE Scalar(T value) {
    if constexpr (std::unsigned_integral<T> && sizeof(T) == sizeof(int64_t)) {
      if (value > INT64_MAX) fail("Scalar", value, " does not fit in Long");
    }
    if constexpr (std::integral<T>) {
      dtype_ = std::same_as<T, bool> ? kBool : kLong;
      integer_ = convert<int64_t>(value);
    } else {
      dtype_ = kDouble;
      real_ = convert<double>(value);
    }
  }

  /// Returns how the number is held: kBool, kLong or kDouble.
  LACUNA_PORTABLE DType dtype() const { return dtype_; }

  /// Returns the dtype of a tensor made from this number when none is asked for: kBool, kLong or
  /// kFloat.
  DType default_dtype() const { return dtype_ == kDouble ? kFloat : dtype_; }

  /// Converts the number to `T`, without checking that it fits.
  template <Number T>
  LACUNA_PORTABLE T to() const {
    return dtype_ == kDouble ? convert<T>(real_) : convert<T>(integer_);
  }

  /// Whether `to<T>()` at most rounds this number, rather than wrapping it or making it infinite.
  template <Number T>
  bool fits() const {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::same_as<T, bool>) {
      return true;
    } else if constexpr (std::integral<T>) {
      if (dtype_ == kDouble && !(real_ >= -0x1p63 && real_ < 0x1p63)) return false;
      const auto whole = to<int64_t>();
      return whole < 0 ? whole >= static_cast<int64_t>(Limits::min())
                       : static_cast<uint64_t>(whole) <= static_cast<uint64_t>(Limits::max());
    } else {
      return !std::isinf(convert<double>(to<T>())) || std::isinf(to<double>());
    }
  }

  /// Whether the number fits in a dtype, after rounding at most.
  bool fits(DType dtype) const {
    return visit_dtype(dtype, [&]<class T>(T) { return this->fits<T>(); });
  }

  /// Prints the number.
  friend std::ostream& operator<<(std::ostream& out, Scalar number);

  /// Returns the negated number.
  Scalar operator-() const { return dtype_ == kDouble ? Scalar(-real_) : Scalar(-integer_); }

 private:
  union {
    int64_t integer_;
    double real_;
  };
  DType dtype_;
};

/// \cond INTERNAL
/// Returns a number that is to be stored in a dtype, or throws if it does not fit there.
inline Scalar checked_fit(std::string_view op, Scalar number, DType dtype) {
  if (!number.fits(dtype)) fail(op, number, " does not fit in ", dtype);
  return number;
}
/// \endcond

}  // namespace lacuna
