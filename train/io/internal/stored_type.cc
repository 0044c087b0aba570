#include "lacuna/train/io/internal/stored_type.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/engine/variable_state.h"

namespace lacuna::io {
namespace {

using Minifloat = StoredType::Minifloat;
using enum Minifloat::Specials;

// Lacuna's own come first, in the order of DType.
constexpr std::array<StoredType, 19> kTypes = {{
    {"BOOL", 8, kByte, kBool},
    {"U8", 8, kByte, kByte},
    {"I8", 8, kChar, kChar},
    {"I16", 16, kShort, kShort},
    {"I32", 32, kInt, kInt},
    {"I64", 64, kLong, kLong},
    {"F16", 16, kHalf, kHalf},
    {"BF16", 16, kBFloat16, kBFloat16},
    {"F32", 32, kFloat, kFloat},
    {"F64", 64, kDouble, kDouble},
    {"U16", 16, kShort, kInt},
    {"U32", 32, kInt, kLong},
    {"U64", 64, kLong, kLong},
    {"F8_E4M3", 8, kByte, kHalf, Minifloat{4, 3, 7, kNanAtAllOnes}},
    {"F8_E5M2", 8, kByte, kHalf, Minifloat{5, 2, 15, kIeee}},
    {"F8_E4M3FNUZ", 8, kByte, kHalf, Minifloat{4, 3, 8, kNanAtNegativeZero}},
    {"F8_E5M2FNUZ", 8, kByte, kHalf, Minifloat{5, 2, 16, kNanAtNegativeZero}},
    {"F8_E8M0", 8, kByte, kBFloat16, Minifloat{8, 0, 127, kNanAtAllOnes}},
    {"F4", 4, kByte, kHalf, Minifloat{2, 1, 1, kNone}},
}};

double value_of(const Minifloat& format, int code) {
  const auto [exponent_bits, mantissa_bits, bias, specials] = format;
  const int sign_bit = 1 << (exponent_bits + mantissa_bits);
  const int magnitude = code % sign_bit;
  const int exponent = magnitude >> mantissa_bits;
  const int mantissa = magnitude % (1 << mantissa_bits);
  const double sign = code & sign_bit ? -1 : 1;

  if (specials == kNanAtAllOnes && magnitude == sign_bit - 1) return NAN;
  if (specials == kNanAtNegativeZero && code == sign_bit) return NAN;
  if (specials == kIeee && exponent == (1 << exponent_bits) - 1)
    return mantissa == 0 ? sign * HUGE_VAL : NAN;
  const bool is_subnormal = exponent == 0 && mantissa_bits > 0;
  return sign * std::ldexp(is_subnormal ? 2 * mantissa : mantissa + (1 << mantissa_bits),
                           exponent - bias - mantissa_bits);
}

// Each byte is decoded through a lookup table. Its first element is in the low bits.
Tensor decode_minifloats(const StoredType& type, const Minifloat& format, const Tensor& bytes) {
  std::vector<double> table;
  for (int byte = 0; byte < 256; ++byte) {
    for (int shift = 0; shift < 8; shift += type.bits)
      table.push_back(value_of(format, (byte >> shift) % (1 << type.bits)));
  }
  const Tensor rows = tensor(table, device(kCPU).dtype(type.dtype)).view({256, -1});
  return internal::take(rows, dense_of("load", bytes.to(kInt))).flatten();
}

}  // namespace

const StoredType* StoredType::named(std::string_view name) {
  const auto* found = std::ranges::find(kTypes, name, &StoredType::name);
  return found == kTypes.end() ? nullptr : found;
}

const StoredType& StoredType::of(DType dtype) { return kTypes.at(std::to_underlying(dtype)); }

Tensor StoredType::decode(std::string_view op, const Tensor& bits_read) const {
  if (minifloat) return decode_minifloats(*this, *minifloat, bits_read);
  if (dtype == kBool) return bits_read != 0;
  if (name[0] != 'U' || raw == kByte) return bits_read;

  const Tensor wraps = bits_read < 0;
  if (raw != dtype) return bits_read.to(dtype).add_(wraps.to(dtype), int64_t{1} << bits);
  if (wraps.any().item<bool>())
    fail(op, "it holds a U64 number of 2^63 or more, which does not fit in Long");
  return bits_read;
}

}  // namespace lacuna::io
