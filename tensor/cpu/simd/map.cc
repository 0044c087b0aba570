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
    for_each_vector<T>(tile.columns, [&](int64_t i, auto count) {
      const V result = fn::apply_to<F>([&](int k) {
        const auto& input = tile.inputs[k];
        const T* from = input.data + row * input.row_stride;
        // Spare lanes hold 1, on which no function takes a slow path.
        return input.constant ? V(*from) : V::load(from + i, count, 1);
      });
      result.store(out + i, count);
    });
  }
}

}  // namespace

template <Isa, class T>
void map_tile(int functor, const MapTile<T>& tile) {
  fn::Elementwise::visit(functor, [&]<class F>(F) {
    if constexpr (fn::kComputesIn<F, T>) apply_to_tile<F>(tile);
  });
}

#define INSTANTIATE(T) template void map_tile<kIsa>(int, const MapTile<T>&);
LACUNA_FOR_COMPUTE_TYPES(INSTANTIATE)

}  // namespace lacuna::cpu
