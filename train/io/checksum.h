#pragma once

#include <array>
#include <cinttypes>
#include <cstdio>
#include <string>
#include <string_view>

#define XXH_INLINE_ALL
#include <xxhash/xxhash.h>

namespace lacuna::io {

/// The 64-bit XXH3 hash of some bytes, which may come in parts.
class Checksum {
 public:
  Checksum() { XXH3_64bits_reset(&state_); }

  Checksum& add(std::string_view bytes) {
    XXH3_64bits_update(&state_, bytes.data(), bytes.size());
    return *this;
  }

  /// As 16 hexadecimal digits.
  std::string text() const {
    std::array<char, 17> digits;
    std::snprintf(digits.data(), digits.size(), "%016" PRIx64, XXH3_64bits_digest(&state_));
    return digits.data();
  }

 private:
  XXH3_state_t state_ = {};
};

}  // namespace lacuna::io
