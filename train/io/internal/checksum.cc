#include "lacuna/train/io/internal/checksum.h"

#include <format>

#include "lacuna/tensor/cpu/dispatch.h"

namespace lacuna::io {

Checksum::Checksum() { XXH3_64bits_reset(&state_); }

Checksum& Checksum::add(std::string_view bytes) {
  cpu::dispatch([&]<cpu::Isa I>() { hash_bytes<I>(&state_, bytes.data(), bytes.size()); });
  return *this;
}

std::string Checksum::text() const { return std::format("{:016x}", XXH3_64bits_digest(&state_)); }

}  // namespace lacuna::io
