#include "lacuna/tensor/cpu/simd/lanes.h"
#include "lacuna/tensor/cpu/simd/loops.h"

namespace lacuna::cpu {

template <Isa, class To, class From>
[[gnu::flatten]] void convert_run(To* out, const From* in, int64_t count) {
  if constexpr (std::same_as<ComputeType<To>, float> && std::same_as<ComputeType<From>, float>) {
    for_each_vector<float>(count, [&](int64_t i, auto lanes) {
      Lanes<float>::load(in + i, lanes).store(out + i, lanes);
    });
  } else if constexpr (std::same_as<To, Half> || std::same_as<From, Half>) {
    // The compiler vectorises the other conversions, but does not know the instructions for Half.
    constexpr int64_t kRun = 64;
    for (int64_t i = 0; i < count; i += kRun) {
      float floats[kRun];
      const int64_t length = smaller(kRun, count - i);
      if constexpr (std::same_as<To, Half>) {
        for (int64_t j = 0; j < length; ++j) floats[j] = convert<float>(in[i + j]);
        convert_run<kIsa>(out + i, +floats, length);
      } else {
        convert_run<kIsa>(+floats, in + i, length);
        for (int64_t j = 0; j < length; ++j) out[i + j] = convert<To>(floats[j]);
      }
    }
  } else if constexpr (std::same_as<From, bool>) {
    for (int64_t i = 0; i < count; ++i) out[i] = reinterpret_cast<const uint8_t*>(in)[i];
  } else if constexpr (HalfType<To>) {
    for (int64_t i = 0; i < count; ++i) out[i].bits = convert<To>(in[i]).bits;
  } else {
    for (int64_t i = 0; i < count; ++i) out[i] = convert<To>(in[i]);
  }
}

// The side whose rows are further apart is walked along them, so that its cache lines are used
// whole before rows with the same address bits can evict them.
template <Isa, class To, class From>
[[gnu::flatten]] void transpose_block(const Block<From>& block, To* out, int64_t out_row_stride) {
  using T = ComputeType<From>;
  constexpr int64_t kSide = Lanes<T>::kCount;
  const Block<From> in = block;
  const auto move = [&](int64_t row, int64_t column, auto rows, auto columns) {
    const auto square =
        load_transposed<T>(in.data + row * in.row_stride + column, in.row_stride, rows, columns);
    for (int j = 0; j < columns; ++j)
      Lanes<T>::of(square.packet[j]).store(out + (column + j) * out_row_stride + row, rows);
  };
  const std::integral_constant<int64_t, kSide> whole;
  const bool along_input = in.row_stride > out_row_stride;
  for (int64_t outer = 0; outer < (along_input ? in.rows : in.columns); outer += kSide) {
    for (int64_t inner = 0; inner < (along_input ? in.columns : in.rows); inner += kSide) {
      const int64_t row = along_input ? outer : inner;
      const int64_t column = along_input ? inner : outer;
      if (row + kSide <= in.rows && column + kSide <= in.columns) {
        move(row, column, whole, whole);
      } else {
        move(row, column, smaller(kSide, in.rows - row), smaller(kSide, in.columns - column));
      }
    }
  }
}

#define BOTH_WAYS(T, Narrow)                                   \
  template void convert_run<kIsa>(T*, const Narrow*, int64_t); \
  template void convert_run<kIsa>(Narrow*, const T*, int64_t);
#define TRANSPOSE(To, From) template void transpose_block<kIsa>(const Block<From>&, To*, int64_t);
#define INSTANTIATE(T) BOTH_WAYS(T, bool) BOTH_WAYS(T, Half) BOTH_WAYS(T, BFloat16) TRANSPOSE(T, T)
LACUNA_FOR_FLOATING_TYPES(INSTANTIATE)
BOTH_WAYS(Half, BFloat16)
TRANSPOSE(Half, Half)
TRANSPOSE(BFloat16, BFloat16)
TRANSPOSE(float, Half)
TRANSPOSE(float, BFloat16)
#undef INSTANTIATE

}  // namespace lacuna::cpu
