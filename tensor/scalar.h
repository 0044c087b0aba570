#pragma once

#include <concepts>
#include <cstdint>

#include "lacuna/tensor/dtype.h"

namespace lacuna {

/// A C++ number of any type, held without loss as a bool, an int64_t or a double.
class Scalar {
 public:
  Scalar() = default;

  template <Number T>
  LACUNA_PORTABLE Scalar(T value) {
    if constexpr (std::integral<T>) {
      dtype_ = std::same_as<T, bool> ? kBool : kLong;
      integer_ = convert<int64_t>(value);
    } else {
      dtype_ = kDouble;
      real_ = convert<double>(value);
    }
  }

  LACUNA_PORTABLE DType dtype() const { return dtype_; }

  /// The dtype of a tensor made from this number when none is asked for.
  DType default_dtype() const { return dtype_ == kDouble ? kFloat : dtype_; }

  template <Number T>
  LACUNA_PORTABLE T to() const {
    return dtype_ == kDouble ? convert<T>(real_) : convert<T>(integer_);
  }

  Scalar operator-() const { return dtype_ == kDouble ? Scalar(-real_) : Scalar(-integer_); }

 private:
  union {
    int64_t integer_;
    double real_;
  };
  DType dtype_;
};

}  // namespace lacuna
