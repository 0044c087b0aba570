#include "lacuna/sparse/cpu/simd/loops.h"
#include "lacuna/tensor/cpu/simd/lanes.h"

namespace lacuna::cpu {
namespace {

#ifdef __AVX2__
// For each byte of the bitmap, the permutation of eight floats that expands or compresses them. A
// lane that is left empty has -1.
struct Permutations {
  consteval explicit Permutations(bool expands) {
    for (int byte = 0; byte < 256; ++byte) {
      int8_t stored = 0;
      for (int8_t lane = 0; lane < 8; ++lane) {
        of[byte][lane] = -1;
        if ((byte >> lane & 1) == 0) continue;
        of[byte][expands ? lane : stored] = expands ? stored : lane;
        ++stored;
      }
    }
  }

  void apply(uint8_t byte, const float* from, float* to) const {
    const __m256i order =
        _mm256_cvtepi8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(of[byte])));
    const __m256 moved = _mm256_permutevar8x32_ps(_mm256_loadu_ps(from), order);
    _mm256_storeu_ps(to, _mm256_blendv_ps(moved, _mm256_setzero_ps(), _mm256_castsi256_ps(order)));
  }

  int8_t of[256][8] = {};
};
#endif

template <bool kExpands, class T>
[[gnu::flatten]] void move_run(const BitmapRun run, const T* from, T* to) {
  int64_t place = 0;
  int64_t entry = 0;
#ifdef __AVX2__
  if constexpr (std::same_as<T, float>) {
    static constexpr Permutations kPermutations(kExpands);
#pragma GCC unroll 4
    for (const uint8_t* byte = run.bits; entry + 8 <= run.entries;
         place += 8, entry += __builtin_popcount(*byte++))
      kPermutations.apply(*byte, from + (kExpands ? entry : place),
                          to + (kExpands ? place : entry));
  }
#endif
  if constexpr (kExpands) __builtin_memset(to + place, 0, (run.size - place) * sizeof(T));
  for (; entry < run.entries; place += 8) {
    for (unsigned rest = run.bits[place / 8]; rest != 0; rest &= rest - 1, ++entry) {
      const int64_t at = place + __builtin_ctz(rest);
      to[kExpands ? at : entry] = from[kExpands ? entry : at];
    }
  }
}

}  // namespace

template <Isa, class T>
void expand_run(const BitmapRun& run, const T* values, T* dense) {
  move_run<true>(run, values, dense);
}

template <Isa, class T>
void compress_run(const BitmapRun& run, const T* dense, T* values) {
  move_run<false>(run, dense, values);
}

#define INSTANTIATE(T)                                            \
  template void expand_run<kIsa>(const BitmapRun&, const T*, T*); \
  template void compress_run<kIsa>(const BitmapRun&, const T*, T*);
LACUNA_FOR_FLOATING_TYPES(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lacuna::cpu
