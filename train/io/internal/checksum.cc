#include "lacuna/train/io/internal/checksum.h"

#include <array>
#include <cinttypes>
#include <cstdio>

#include "lacuna/tensor/cpu/dispatch.h"

namespace lacuna::io {

Checksum::Checksum() { XXH3_64bits_reset(&state_); }

Checksum& Checksum::add(std::string_view bytes) {
  cpu::dispatch([&]<cpu::Isa I>() { hash_bytes<I>(&state_, bytes.data(), bytes.size()); });
  return *this;
}

std::string Checksum::text() const {
  std::array<char, 17> digits;
  std::snprintf(digits.data(), digits.size(), "%016" PRIx64, XXH3_64bits_digest(&state_));
  return digits.data();
}

}  // namespace lacuna::io
