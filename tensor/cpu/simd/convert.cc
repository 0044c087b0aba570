#include "lacuna/tensor/cpu/simd/lanes.h"
#include "lacuna/tensor/cpu/simd/loops.h"

namespace lacuna::cpu {

template <Isa, class To, class From>
[[gnu::flatten]] void convert_run(To* out, const From* in, int64_t count) {
  int64_t i = 0;
#ifdef __F16C__
  // The compiler vectorises the other conversions, but does not know these instructions.
  if constexpr (std::same_as<To, Half> || std::same_as<From, Half>) {
    for (float floats[8]; i + 8 <= count; i += 8) {
      if constexpr (std::same_as<To, Half>) {
        for (int j = 0; j < 8; ++j) floats[j] = convert<float>(in[i + j]);
        _mm_storeu_si128(reinterpret_cast<__m128i*>(out + i),
                         _mm256_cvtps_ph(_mm256_loadu_ps(floats), _MM_FROUND_TO_NEAREST_INT));
      } else {
        _mm256_storeu_ps(
            floats, _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(in + i))));
        for (int j = 0; j < 8; ++j) out[i + j] = convert<To>(floats[j]);
      }
    }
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

template <Isa, class T>
[[gnu::flatten]] void transpose_block(const Block<T>& block, T* out, int64_t out_row_stride) {
  const Block<T> in = block;
  for_each_vector<T>(in.columns, [&](int64_t column, auto columns) {
    for_each_vector<T>(in.rows, [&](int64_t row, auto rows) {
      const auto square =
          load_transposed(in.data + row * in.row_stride + column, in.row_stride, rows, columns);
      for (int j = 0; j < columns; ++j)
        Lanes<T>::of(square.packet[j]).store(out + (column + j) * out_row_stride + row, rows);
    });
  });
}

#define BOTH_WAYS(T, Narrow)                                   \
  template void convert_run<kIsa>(T*, const Narrow*, int64_t); \
  template void convert_run<kIsa>(Narrow*, const T*, int64_t);
#define INSTANTIATE(T) \
  BOTH_WAYS(T, bool)   \
  BOTH_WAYS(T, Half)   \
  BOTH_WAYS(T, BFloat16) template void transpose_block<kIsa>(const Block<T>&, T*, int64_t);
LACUNA_FOR_FLOATING_TYPES(INSTANTIATE)
BOTH_WAYS(Half, BFloat16)
#undef INSTANTIATE

}  // namespace lacuna::cpu
