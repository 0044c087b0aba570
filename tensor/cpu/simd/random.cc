#include "lacuna/tensor/cpu/simd/lanes.h"
#include "lacuna/tensor/cpu/simd/loops.h"

namespace lacuna::cpu {

template <Isa, class T>
void fill_uniform(Philox stream, T* out, int64_t count) {
  constexpr int kPerBlock = Philox::kPerBlock<T>;
  const int64_t blocks = count / kPerBlock;
  // The compiler vectorises this loop, with one Philox block in each lane.
  for (int64_t number = 0; number < blocks; ++number) {
    const Philox::Block block = stream.block(number);
    for (int i = 0; i < kPerBlock; ++i) out[number * kPerBlock + i] = Philox::uniform<T>(block, i);
  }
  const Philox::Block last = stream.block(blocks);
  for (int i = 0; i < count % kPerBlock; ++i) {
    out[blocks * kPerBlock + i] = Philox::uniform<T>(last, i);
  }
}

#define INSTANTIATE(T) template void fill_uniform<kIsa>(Philox, T*, int64_t);
LACUNA_FOR_COMPUTE_TYPES(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lacuna::cpu
