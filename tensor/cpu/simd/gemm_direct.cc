#include "lacuna/tensor/cpu/simd/gemm_kernel.h"
#include "lacuna/tensor/cpu/simd/loops.h"
#include "lacuna/tensor/cpu/simd/prefetch.h"

namespace lacuna::cpu {
namespace {

// The block of a product that starts at `k` of the inner dimension, and is at most kDirectDepth
// deep.
template <class T>
MatrixProduct<T> layer_of(MatrixProduct<T> p, int64_t k) {
  if (k < p.k) {
    p.a.data += k * p.a.column_stride;
    p.b.data += k * p.b.row_stride;
  }
  p.k = larger(0, smaller(kDirectDepth, p.k - k));
  return p;
}

// Multiplies a few rows of a by every panel of b in turn, so that those rows stay in the L1 cache.
template <int kRows, class T>
void multiply_layer(const MatrixProduct<T>& layer, const MatrixProduct<T>& next,
                    const Lanes<T>* panels, bool add) {
  constexpr int64_t kStrip = int64_t{kWidest} * Lanes<T>::kCount;
  const int64_t strips = ceil_div(layer.n, kStrip);
  const int64_t calls = strips * ceil_div(layer.m, kRows);
  Lookahead<T> next_a(next.a, next.m, next.k, calls);
  Lookahead<T> next_b(next.b, next.k, next.n, calls);
  // Pack a transposed a: a stride that is a power of two would map its elements to the same cache
  // sets.
  const bool packs_a = layer.a.column_stride > kRows && strips > 1;
  T packed[kDirectDepth * kRows];

  for (int64_t row = 0; row < layer.m; row += kRows) {
    MatrixProduct<T> part = layer;
    part.m = smaller(kRows, layer.m - row);
    part.a.data += row * layer.a.row_stride;
    const bool looks_down = next.k == 0 && !packs_a && row + kRows < layer.m;
    if (looks_down)
      next_a = {
          {part.a.data + kRows * layer.a.row_stride, layer.a.row_stride, layer.a.column_stride},
          layer.a.column_stride == 1 ? smaller(kRows, layer.m - row - kRows) : 0,
          layer.k,
          strips};
    if (packs_a && part.m == kRows) {
      for (int64_t k = 0; k < part.k; ++k)
        __builtin_memcpy(packed + k * kRows, part.a.data + k * part.a.column_stride,
                         sizeof(T) * kRows);
      part.a = {packed, 1, kRows};
    }
    for (int64_t strip = 0; strip < strips; ++strip) {
      if (looks_down || next.k > 0) next_a.advance();
      next_b.advance();
      part.n = smaller(kStrip, layer.n - strip * kStrip);
      part.out = layer.out + row * layer.out_row_stride + strip * kStrip;
      const Lanes<T>* panel = panels + strip * kWidest * kDirectDepth;
      with_vectors_for<T>(part.n, [&](auto vectors) {
        if (part.m <= 2) return multiply_rows<2, vectors>(part, panel, add);
        if constexpr (kRows == kRowsOfWidest || vectors < kWidest)
          multiply_rows<kRows, vectors>(part, panel, add);
      });
    }
  }
}

}  // namespace

template <Isa, class T>
[[gnu::flatten]] void multiply_direct(const MatrixProduct<T>& product, T* workspace) {
  constexpr int64_t kStrip = int64_t{kWidest} * Lanes<T>::kCount;
  auto* panels = reinterpret_cast<Lanes<T>*>(workspace);
  for (int64_t k = 0; k < product.k; k += kDirectDepth) {
    const MatrixProduct<T> layer = layer_of(product, k);
    for (int64_t column = 0; column < layer.n; column += kStrip) {
      const auto [data, row_stride, column_stride] = layer.b;
      const int64_t width = smaller(kStrip, layer.n - column);
      with_vectors_for<T>(width, [&](auto vectors) {
        pack_panel<vectors, T>({data + column * column_stride, row_stride, column_stride}, layer.k,
                               width, panels + column / Lanes<T>::kCount * kDirectDepth);
      });
    }
    const MatrixProduct<T> next = layer_of(product, k + kDirectDepth);
    if (layer.n > kStrip - Lanes<T>::kCount) {
      multiply_layer<kRowsOfWidest>(layer, next, panels, k > 0);
    } else {
      multiply_layer<kRowsOfNarrower>(layer, next, panels, k > 0);
    }
  }
}

template <Isa, class T>
void multiply_by_vector(const Block<T>& matrix, const T* vector, T* out) {
  for (int64_t row = 0; row < matrix.rows; ++row) {
    out[row] = dot(matrix.data + row * matrix.row_stride, vector, matrix.columns);
  }
}

#define INSTANTIATE(T)                                              \
  template void multiply_direct<kIsa>(const MatrixProduct<T>&, T*); \
  template void multiply_by_vector<kIsa>(const Block<T>&, const T*, T*);
LACUNA_FOR_COMPUTE_TYPES(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lacuna::cpu
