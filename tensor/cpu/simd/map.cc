#include "lacuna/tensor/cpu/simd/lanes.h"
#include "lacuna/tensor/cpu/simd/loops.h"

namespace lacuna::cpu {
namespace {

// Takes the tile by value, so that the compiler knows that no store changes it.
template <class F, class T>
[[gnu::flatten]] void apply_to_tile(const MapTile<T> tile) {
  using V = Lanes<T>;
  for (int64_t row = 0; row < tile.rows; ++row) {
    T* out = tile.out + row * tile.out_row_stride;
    // A constant operand is read from a vector of copies, with its index masked to 0, so the loop
    // has no branch.
    T copies[F::kArity][V::kCount];
    const T* from[F::kArity];
    int64_t masks[F::kArity];
    for (int k = 0; k < F::kArity; ++k) {
      const auto& input = tile.inputs[k];
      const T* first = input.data + row * input.row_stride;
      V(*first).store(copies[k]);
      from[k] = input.constant ? copies[k] : first;
      masks[k] = input.constant ? 0 : -1;
    }
    for_each_vector<T>(tile.columns, [&](int64_t i, auto count) {
      // Spare lanes hold 1, on which no function takes a slow path.
      const V result =
          fn::apply_to<F>([&](int k) { return V::load(from[k] + (i & masks[k]), count, 1); });
      result.store(out + i, count);
    });
  }
}

// Integers have no Lanes of their own, so this loop is written for the compiler to vectorise.
template <class F>
[[gnu::flatten]] void apply_to_tile(const MapTile<int64_t> tile) {
  constexpr int64_t kRun = 32;
  for (int64_t row = 0; row < tile.rows; ++row) {
    int64_t copies[F::kArity][kRun];
    for (int k = 0; k < F::kArity; ++k) {
      const auto& input = tile.inputs[k];
      for (int64_t j = 0; input.constant && j < smaller(kRun, tile.columns); ++j)
        copies[k][j] = input.data[row * input.row_stride];
    }
    for (int64_t i = 0; i < tile.columns; i += kRun) {
      const int64_t* from[F::kArity];
      for (int k = 0; k < F::kArity; ++k) {
        const auto& input = tile.inputs[k];
        from[k] = input.constant ? copies[k] : input.data + row * input.row_stride + i;
      }
      int64_t* out = tile.out + row * tile.out_row_stride + i;
      const int64_t count = smaller(kRun, tile.columns - i);
#pragma GCC unroll 1
      for (int64_t j = 0; j < count; ++j)
        out[j] = fn::apply_to<F>([&](int k) { return Lanes<int64_t>(from[k][j]); });
    }
  }
}

#ifdef LACUNA_WIDE
// The dtypes are tested in the loop, where the processor predicts them. A loop for each mix of
// dtypes would take many times as long to compile.
template <class F>
[[gnu::flatten]] void apply_to_mixed_tile(const MixedTile tile) {
  using V = Lanes<float>;
  for (int64_t row = 0; row < tile.rows; ++row) {
    const Output out = tile.out + row * tile.out_row_stride;
    Input from[F::kArity];
    for (int k = 0; k < F::kArity; ++k)
      from[k] = tile.inputs[k].elements + row * tile.inputs[k].row_stride;
    for (int64_t i = 0; i < tile.columns; i += V::kCount) {
      const V result = fn::apply_to<F>([&](int k) {
        if (from[k].dtype == kBFloat16) return V::load(from[k].template as<BFloat16>() + i);
        if (from[k].dtype == kHalf) return V::load(from[k].template as<Half>() + i);
        const auto* floats = from[k].template as<float>();
        return tile.inputs[k].constant ? V(*floats) : V::load(floats + i);
      });
      if (out.dtype == kBFloat16) {
        result.store(out.as<BFloat16>() + i);
      } else if (out.dtype == kHalf) {
        result.store(out.as<Half>() + i);
      } else {
        result.store(out.as<float>() + i);
      }
    }
  }
}
#endif

}  // namespace

#ifdef LACUNA_WIDE
template <>
void map_mixed_tile<kIsa>(int functor, const MixedTile& tile) {
  fn::Elementwise::visit(functor, [&]<class F>(F) {
    if constexpr (fn::kComputesIn<F, float>) apply_to_mixed_tile<F>(tile);
  });
}
#endif

template <Isa, class T>
void map_tile(int functor, const MapTile<T>& tile) {
  fn::Elementwise::visit(functor, [&]<class F>(F) {
    if constexpr (fn::kComputesIn<F, T>) apply_to_tile<F>(tile);
  });
}

#define INSTANTIATE(T) template void map_tile<kIsa>(int, const MapTile<T>&);
LACUNA_FOR_FLOATING_TYPES(INSTANTIATE)
INSTANTIATE(int64_t)
#undef INSTANTIATE

}  // namespace lacuna::cpu
