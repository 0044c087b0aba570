#pragma once

#include <optional>
#include <string_view>

#include "lacuna/autograd/tensor.h"

namespace lacuna::io {

/// An element type of the safetensors format.
struct StoredType {
  /// Null for one that Lacuna cannot read.
  static const StoredType* named(std::string_view name);
  static const StoredType& of(DType dtype);

  /// Turns the bits of a tensor, as a vector of `raw`, into a vector of the narrowest dtype that
  /// holds every number of this type. Errors begin with `op`.
  Tensor decode(std::string_view op, const Tensor& bits_read) const;

  /// A floating-point format of eight bits or fewer. If the exponent takes all eight, there is no
  /// sign bit.
  struct Minifloat {
    enum class Specials : uint8_t { kNone, kIeee, kNanAtAllOnes, kNanAtNegativeZero };

    int exponent_bits;
    int mantissa_bits;
    int bias;
    Specials specials;
  };

  std::string_view name;
  int bits;
  DType raw;
  DType dtype;
  std::optional<Minifloat> minifloat = {};
};

}  // namespace lacuna::io
