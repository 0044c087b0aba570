#include "lacuna/tensor/cpu/simd/lanes.h"
#include "lacuna/tensor/cpu/simd/loops.h"

namespace lacuna::cpu {
namespace {

// A panel of b is at most kDepth rows of kWidest vectors, which stays in the first-level cache.
constexpr int kDepth = 128;
constexpr int kWidest = kIsa == Isa::kAvx512 ? 4 : 2;

// Copies `depth` rows and `width` columns of b into rows of kVectors vectors, padded with zeros.
template <int kVectors, class T>
void pack_panel(const typename Product<T>::Matrix b, int64_t depth, int64_t width,
                Lanes<T>* panel) {
  using V = Lanes<T>;
  for (int v = 0; v < kVectors; ++v) {
    const int64_t columns = smaller(V::kCount, width - v * V::kCount);
    const T* from = b.data + v * V::kCount * b.column_stride;
    if (b.column_stride == 1 || V::kCount == 1) {
      for (int64_t k = 0; k < depth; ++k) {
        panel[k * kVectors + v] = V::load(from + k * b.row_stride, columns);
      }
    } else if constexpr (V::kCount > 1) {
      for_each_vector<T>(depth, [&](int64_t k, auto rows) {
        packet::PacketBlock<typename V::Packet, V::kCount> square;
        for (int j = 0; j < V::kCount; ++j) {
          square.packet[j] = (j < columns ? V::load(from + j * b.column_stride + k, rows) : V(0)).p;
        }
        packet::ptranspose(square);
        for (int i = 0; i < V::kCount; ++i) panel[(k + i) * kVectors + v].p = square.packet[i];
      });
    }
  }
}

// Multiplies up to kRows rows of a by a panel, with the sums in registers. Rows past the last
// repeat it and are not stored.
template <int kRows, int kVectors, class T>
void multiply_rows(const Product<T> p, const Lanes<T>* panel, bool add) {
  using V = Lanes<T>;
  const T* rows[kRows];
  V sums[kRows][kVectors];
#pragma GCC unroll 16
  for (int r = 0; r < kRows; ++r) {
    rows[r] = p.a.data + smaller(r, p.m - 1) * p.a.row_stride;
    for (int v = 0; v < kVectors; ++v) sums[r][v] = V(0);
  }
  for (int64_t k = 0; k < p.k; ++k, panel += kVectors) {
#pragma GCC unroll 16
    for (int r = 0; r < kRows; ++r) {
      const V factor(rows[r][k * p.a.column_stride]);
      for (int v = 0; v < kVectors; ++v) sums[r][v] = multiply_add(factor, panel[v], sums[r][v]);
    }
  }
  const auto emit = [&](V sum, T* to, int64_t count) {
    (add ? V(sum + V::load(to, count)) : sum).store(to, count);
  };
  constexpr int kLast = kVectors - 1;
#pragma GCC unroll 16
  for (int r = 0; r < kRows; ++r) {
    if (r >= p.m) break;
    T* out = p.out + r * p.out_row_stride;
    for (int v = 0; v < kLast; ++v) emit(sums[r][v], out + v * V::kCount, V::kCount);
    emit(sums[r][kLast], out + kLast * V::kCount, p.n - kLast * V::kCount);
  }
}

// A product whose n columns fit in kVectors vectors.
template <int kVectors, class T>
void multiply_strip(const Product<T>& p) {
  using V = Lanes<T>;
  if constexpr (kVectors > 1) {
    if (p.n <= (kVectors - 1) * V::kCount) return multiply_strip<kVectors - 1>(p);
  }
  constexpr int kRows = kVectors == kWidest ? 6 : 8;
  V panel[kDepth * kVectors];
  for (int64_t k = 0; k < p.k; k += kDepth) {
    Product<T> part = p;
    part.k = smaller(kDepth, p.k - k);
    part.a.data += k * p.a.column_stride;
    part.b.data += k * p.b.row_stride;
    pack_panel<kVectors, T>(part.b, part.k, p.n, panel);
    for (; part.m > 2; part.m -= kRows) {
      multiply_rows<kRows, kVectors>(part, panel, k > 0);
      if (part.m > kRows) {
        part.a.data += kRows * p.a.row_stride;
        part.out += kRows * p.out_row_stride;
      }
    }
    if (part.m > 0) multiply_rows<2, kVectors>(part, panel, k > 0);
  }
}

}  // namespace

template <Isa, class T>
[[gnu::flatten]] void multiply_direct(const Product<T>& product) {
  constexpr int64_t kStrip = int64_t{kWidest} * Lanes<T>::kCount;
  for (int64_t column = 0; column < product.n; column += kStrip) {
    Product<T> strip = product;
    strip.n = smaller(kStrip, product.n - column);
    strip.out += column;
    strip.b.data += column * product.b.column_stride;
    multiply_strip<kWidest>(strip);
  }
}

template <Isa, class T>
void multiply_by_vector(const Block<T>& matrix, const T* vector, T* out) {
  for (int64_t row = 0; row < matrix.rows; ++row) {
    out[row] = dot(matrix.data + row * matrix.row_stride, vector, matrix.columns);
  }
}

#define INSTANTIATE(T)                                    \
  template void multiply_direct<kIsa>(const Product<T>&); \
  template void multiply_by_vector<kIsa>(const Block<T>&, const T*, T*);
LACUNA_FOR_COMPUTE_TYPES(INSTANTIATE)

}  // namespace lacuna::cpu
