// Goto's algorithm: a block of `a` is copied into the L2 cache and a panel of `b` into the L1
// cache, and the micro-kernel runs down that block. Half types are converted as they are copied.

#include "lacuna/tensor/cpu/convert.h"
#include "lacuna/tensor/cpu/simd/gemm_kernel.h"
#include "lacuna/tensor/cpu/simd/prefetch.h"

namespace lacuna::cpu {
namespace {

// A panel has 16 KB, or twice that with AVX-512.
template <class T>
constexpr int64_t kPackedDepth = sizeof(Lanes<T>) * kWidest > 64 ? 128 : 1024 / sizeof(T);

Input element_of(const GemmArgs::Matrix& matrix, int64_t row, int64_t column) {
  return matrix.elements + (row * matrix.row_stride + column * matrix.column_stride);
}

template <int kVectors, class T>
[[gnu::flatten]] void pack_converted(const GemmArgs::Matrix& b, Input first, int64_t depth,
                                     int64_t width, Lanes<T>* panel) {
  const auto pack = [&]<class Stored>(Stored) {
    pack_panel<kVectors, T, Stored>({first.as<Stored>(), b.row_stride, b.column_stride}, depth,
                                    width, panel);
  };
  if constexpr (std::same_as<T, float>) {
    if (first.dtype == kBFloat16) return pack(BFloat16());
    if (first.dtype == kHalf) return pack(Half());
  }
  pack(T());
}

// Joins rows 2k and 2k + 1 of a panel of widened bfloat16 numbers into row k.
template <int kVectors>
void pair_rows(Lanes<float>* panel, int64_t depth) {
  using V = Lanes<float>;
  for (int64_t k = 0; k < depth; k += 2) {
    for (int v = 0; v < kVectors; ++v) {
      const V upper = k + 1 < depth ? panel[(k + 1) * kVectors + v] : V(0);
      panel[k / 2 * kVectors + v].p =
          V::Packet(V::Words(upper.p) | V::Words(panel[k * kVectors + v].p) >> 16);
    }
  }
}

// Multiplies a packed block by one panel. Meanwhile it prefetches the next panel's source.
template <int kVectors, bool kInPairs, class T>
[[gnu::flatten, gnu::noinline]] void multiply_block(const MatrixProduct<T> block,
                                                    const Lanes<T>* panel, bool add,
                                                    Lookahead<std::byte> next) {
  for (int64_t row = 0; row < block.m; row += kRowsOfWidest) {
    MatrixProduct<T> part = block;
    part.m = smaller(kRowsOfWidest, block.m - row);
    part.a = {block.a.data + row * (kPackedRowBytes / sizeof(T)), kPackedRowBytes / sizeof(T), 1};
    part.out += row * block.out_row_stride;
    for (int64_t r = 0; r < part.m; ++r) prefetch_row(part.out + r * part.out_row_stride, part.n);
    next.advance();
    multiply_rows<kRowsOfWidest, kVectors, kInPairs>(part, panel, add);
  }
}

// The layer of a product that starts at `k` of the inner dimension.
template <bool kInPairs, class T>
void multiply_packed_layer(const PackedProduct<T>& p, int64_t k, T* packed) {
  constexpr int64_t kStrip = int64_t{kWidest} * Lanes<T>::kCount;
  constexpr int64_t kTerms = kInPairs ? 2 : 1;
  using Element = std::conditional_t<kInPairs, BFloat16, T>;
  constexpr int64_t kStride = kPackedRowBytes / sizeof(Element);
  const int64_t depth = smaller(kTerms * kPackedDepth<T>, p.k - k);
  auto* elements = reinterpret_cast<Element*>(packed);
  convert_tile(Output::of(elements), {kStride, 1}, element_of(p.a, 0, k),
               {p.a.row_stride, p.a.column_stride}, p.m, depth);
  for (int64_t row = 0; depth % kTerms != 0 && row < p.m; ++row)
    __builtin_memset(static_cast<void*>(elements + row * kStride + depth), 0, sizeof(Element));

  Lanes<T> panel[kTerms * kPackedDepth<T> * kWidest];
  const int64_t bytes = element_size(p.b.elements.dtype);
  const bool by_row = p.b.column_stride == 1;
  for (int64_t column = 0; column < p.n; column += kStrip) {
    const int64_t width = smaller(kStrip, p.n - column);
    const int64_t next_width = smaller(kStrip, p.n - column - width);
    const Lookahead<std::byte> next(
        {element_of(p.b, k, next_width > 0 ? column + width : column).data,
         (by_row ? p.b.row_stride : p.b.column_stride) * bytes, 1},
        by_row ? depth : next_width, (by_row ? next_width : depth) * bytes,
        ceil_div(p.m, kRowsOfWidest));
    with_vectors_for<T>(width, [&](auto vectors) {
      pack_converted<vectors>(p.b, element_of(p.b, k, column), depth, width, panel);
      if constexpr (kInPairs) pair_rows<vectors>(panel, depth);
      multiply_block<vectors, kInPairs, T>({.out = p.out + column,
                                            .out_row_stride = p.out_row_stride,
                                            .a = {packed, 0, 1},
                                            .b = {},
                                            .m = p.m,
                                            .n = width,
                                            .k = ceil_div(depth, kTerms)},
                                           panel, p.adds || k > 0, next);
    });
  }
}

}  // namespace

template <Isa, class T>
void multiply_packed(const PackedProduct<T>& product, T* workspace) {
  if constexpr (std::same_as<T, float>) {
    if (product.in_pairs) {
      for (int64_t k = 0; k < product.k; k += 2 * kPackedDepth<T>)
        multiply_packed_layer<true>(product, k, workspace);
      return;
    }
  }
  for (int64_t k = 0; k < product.k; k += kPackedDepth<T>)
    multiply_packed_layer<false>(product, k, workspace);
}

#define INSTANTIATE(T) template void multiply_packed<kIsa>(const PackedProduct<T>&, T*);
LACUNA_FOR_FLOATING_TYPES(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lacuna::cpu
