#include "lacuna/sparse/cpu/simd/loops.h"
#include "lacuna/tensor/cpu/simd/lanes.h"

namespace lacuna::cpu {
namespace {

// How far a walk along a run has come.
struct Cursor {
  int64_t place = 0;
  int64_t entry = 0;
};

// The vector loops take as much of a run as they can. Other types and processors have none.
template <class T>
Cursor expand_vectors(BitmapRun /*run*/, const T* /*values*/, T* /*dense*/) {
  return {};
}
template <class T>
Cursor compress_vectors(BitmapRun /*run*/, const T* /*dense*/, T* /*values*/) {
  return {};
}
template <class T>
Cursor dot_vectors(BitmapRun /*run*/, const T* /*values*/, const T* /*vector*/, T& /*total*/) {
  return {};
}

#ifdef __AVX2__
// For each byte of a bitmap, the byte shuffle that expands or compresses eight floats. It works on
// each half of a register apart, which is faster than a permutation across them.
struct Shuffles {
  consteval explicit Shuffles(bool expands) {
    for (int byte = 0; byte < 256; ++byte) {
      for (int8_t& each : of[byte]) each = -1;
      for (int lane = 0; lane < 8; ++lane) {
        if ((byte >> lane & 1) == 0) continue;
        const int half = lane & 4;
        const int stored = __builtin_popcount((byte & ((1 << lane) - 1)) >> half);
        for (int i = 0; i < 4; ++i)
          of[byte][(expands ? lane : half + stored) * 4 + i] =
              static_cast<int8_t>((expands ? stored : lane - half) * 4 + i);
      }
    }
  }

  __m256 apply(size_t byte, __m256 x) const {
    return __m256(_mm256_shuffle_epi8(__m256i(x), *reinterpret_cast<const __m256i*>(of[byte])));
  }

  alignas(__m256) int8_t of[256][32] = {};
};

constexpr Shuffles kExpanding(true);
constexpr Shuffles kCompressing(false);
constexpr int64_t kBytesAtOnce = 4;

__m256 expanded(size_t byte, const float* values) {
  return kExpanding.apply(byte,
                          _mm256_loadu2_m128(values + __builtin_popcountl(byte & 15), values));
}

// Calls `step(i, byte, cursor)` for groups of bytes, while eight values can be touched for each.
template <class Step>
Cursor for_each_byte(const BitmapRun run, const Step& step) {
  Cursor at;
  for (const uint8_t* bits = run.bits;
       at.entry + 8 * kBytesAtOnce <= run.room && at.place + 8 * kBytesAtOnce <= run.size;) {
#pragma GCC unroll 4
    for (int i = 0; i < kBytesAtOnce; ++i) {
      const size_t byte = *bits++;
      step(i, byte, at);
      at = {at.place + 8, at.entry + __builtin_popcountl(byte)};
    }
  }
  return at;
}

Cursor expand_vectors(BitmapRun run, const float* values, float* dense) {
  return for_each_byte(run, [=](int, size_t byte, Cursor at) {
    _mm256_storeu_ps(dense + at.place, expanded(byte, values + at.entry));
  });
}

Cursor compress_vectors(BitmapRun run, const float* dense, float* values) {
  return for_each_byte(run, [=](int, size_t byte, Cursor at) {
    const __m256 halves = kCompressing.apply(byte, _mm256_loadu_ps(dense + at.place));
    _mm_storeu_ps(values + at.entry, _mm256_castps256_ps128(halves));
    _mm_storeu_ps(values + at.entry + __builtin_popcountl(byte & 15),
                  _mm256_extractf128_ps(halves, 1));
  });
}

Cursor dot_vectors(BitmapRun run, const float* values, const float* vector, float& total) {
  __m256 sums[kBytesAtOnce] = {};
  const Cursor end = for_each_byte(run, [&](int i, size_t byte, Cursor at) {
    sums[i] = _mm256_fmadd_ps(expanded(byte, values + at.entry), _mm256_loadu_ps(vector + at.place),
                              sums[i]);
  });
  total = packet::predux(__m256((sums[0] + sums[1]) + (sums[2] + sums[3])));
  return end;
}
#endif

template <class Step>
void for_each_entry_from(Cursor at, const BitmapRun run, const Step& step) {
  for (; at.place < run.size; at.place += 8) {
    for (unsigned rest = run.bits[at.place / 8]; rest != 0; rest &= rest - 1)
      step(Cursor{at.place + __builtin_ctz(rest), at.entry++});
  }
}

}  // namespace

template <Isa, class T>
[[gnu::flatten]] void expand_run(const BitmapRun& run, const T* values, T* dense) {
  const Cursor done = expand_vectors(run, values, dense);
  __builtin_memset(dense + done.place, 0, (run.size - done.place) * sizeof(T));
  for_each_entry_from(done, run, [=](Cursor at) { dense[at.place] = values[at.entry]; });
}

template <Isa, class T>
[[gnu::flatten]] void compress_run(const BitmapRun& run, const T* dense, T* values) {
  for_each_entry_from(compress_vectors(run, dense, values), run,
                      [=](Cursor at) { values[at.entry] = dense[at.place]; });
}

template <Isa, class T>
[[gnu::flatten]] T dot_run(const BitmapRun& run, const T* values, const T* vector) {
  T total = 0;
  const Cursor done = dot_vectors(run, values, vector, total);
  LongSum<T> rest = 0;
  for_each_entry_from(done, run, [&](Cursor at) { rest += values[at.entry] * vector[at.place]; });
  return static_cast<T>(total + rest);
}

#define INSTANTIATE(T)                                              \
  template void expand_run<kIsa>(const BitmapRun&, const T*, T*);   \
  template void compress_run<kIsa>(const BitmapRun&, const T*, T*); \
  template T dot_run<kIsa>(const BitmapRun&, const T*, const T*);
LACUNA_FOR_FLOATING_TYPES(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lacuna::cpu
