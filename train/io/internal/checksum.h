#pragma once

#include <string>
#include <string_view>

#define XXH_INLINE_ALL
#include <xxhash/xxhash.h>

#include "lacuna/tensor/runtime/isa.h"

namespace lacuna::io {

/// The 64-bit XXH3 hash of some bytes, which may come in parts.
class Checksum {
 public:
  Checksum();

  Checksum& add(std::string_view bytes);

  /// As 16 hexadecimal digits.
  std::string text() const;

 private:
  XXH3_state_t state_ = {};
};

/// XXH3's inner loop, which is compiled for each instruction set so that it keeps up with a read.
template <cpu::Isa>
void hash_bytes(XXH3_state_t* state, const char* bytes, size_t count);

}  // namespace lacuna::io
