#include "lacuna/train/io/internal/checksum.h"

namespace lacuna::io {

template <cpu::Isa>
void hash_bytes(XXH3_state_t* state, const char* bytes, size_t count) {
  XXH3_64bits_update(state, bytes, count);
}

template void hash_bytes<cpu::Isa::LACUNA_ISA>(XXH3_state_t*, const char*, size_t);

}  // namespace lacuna::io
