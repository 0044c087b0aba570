#include "lacuna/tensor/cpu/simd/lanes.h"
#include "lacuna/tensor/cpu/simd/loops.h"

namespace lacuna::cpu {

template <Isa, class To, class From>
[[gnu::flatten]] void convert_run(To* out, const From* in, int64_t count) {
  int64_t i = 0;
#ifdef __F16C__
  // The compiler vectorises the other conversions, but does not know these instructions.
  for (; std::same_as<From, float> && std::same_as<To, Half> && i + 8 <= count; i += 8) {
    const __m256 floats = _mm256_loadu_ps(reinterpret_cast<const float*>(in + i));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(out + i),
                     _mm256_cvtps_ph(floats, _MM_FROUND_TO_NEAREST_INT));
  }
  for (; std::same_as<From, Half> && std::same_as<To, float> && i + 8 <= count; i += 8) {
    _mm256_storeu_ps(reinterpret_cast<float*>(out + i),
                     _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(in + i))));
  }
#endif
  if constexpr (std::same_as<From, bool>) {
    for (; i < count; ++i) out[i] = reinterpret_cast<const uint8_t*>(in)[i];
  } else if constexpr (HalfType<To>) {
    for (; i < count; ++i) out[i].bits = convert<To>(in[i]).bits;
  } else {
    for (; i < count; ++i) out[i] = convert<To>(in[i]);
  }
}

#define BOTH_WAYS(T, Narrow)                                   \
  template void convert_run<kIsa>(T*, const Narrow*, int64_t); \
  template void convert_run<kIsa>(Narrow*, const T*, int64_t);
#define INSTANTIATE(T) BOTH_WAYS(T, bool) BOTH_WAYS(T, Half) BOTH_WAYS(T, BFloat16)
LACUNA_FOR_FLOATING_TYPES(INSTANTIATE)

}  // namespace lacuna::cpu
