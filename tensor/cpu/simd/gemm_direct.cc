#include "lacuna/tensor/cpu/simd/lanes.h"
#include "lacuna/tensor/cpu/simd/loops.h"
#include "lacuna/tensor/cpu/simd/prefetch.h"

namespace lacuna::cpu {
namespace {

// Register blocking: the micro-kernel computes a strip at most kWidest vectors wide, with as many
// rows as there are registers for.
constexpr int kWidest = kRegisters / 8;
constexpr int kRowsOfWidest = 6;
constexpr int kRowsOfNarrower = 8;

// Copies `depth` rows and `width` columns of b into rows of kVectors vectors, padded with zeros.
template <int kVectors, class T>
void pack_panel(const typename MatrixProduct<T>::Matrix b, int64_t depth, int64_t width,
                Lanes<T>* panel) {
  using V = Lanes<T>;
  for (int v = 0; v < kVectors; ++v) {
    const int64_t lanes_used = smaller(V::kCount, width - v * V::kCount);
    const T* from = b.data + v * V::kCount * b.column_stride;
    if (b.column_stride == 1 || V::kCount == 1) {
      for (int64_t k = 0; k < depth; ++k) {
        panel[k * kVectors + v] = V::load(from + k * b.row_stride, lanes_used);
      }
    } else if constexpr (V::kCount > 1) {
      for_each_vector<T>(depth, [&](int64_t k, auto count) {
        const auto square = load_transposed(from + k, b.column_stride, lanes_used, count);
        for (int i = 0; i < V::kCount; ++i) panel[(k + i) * kVectors + v].p = square.packet[i];
      });
    }
  }
}

// The micro-kernel: multiplies up to kRows rows of a by a packed panel of b, with the sums in
// registers. If there are fewer rows, the last is repeated and the extra sums are not stored.
template <int kRows, int kVectors, class T>
void multiply_rows(const MatrixProduct<T> p, const Lanes<T>* panel, bool add) {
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

// Calls `body` with the number of vectors, as a constant, in which a strip's columns fit.
template <class T, int kVectors = kWidest, class Body>
void with_vectors_for(int64_t columns, const Body& body) {
  if constexpr (kVectors > 1) {
    if (columns <= (kVectors - 1) * Lanes<T>::kCount)
      return with_vectors_for<T, kVectors - 1>(columns, body);
  }
  body(std::integral_constant<int, kVectors>());
}

// Prefetches a matrix a few rows at a time, so that it arrives while another block is multiplied.
template <class T>
class Lookahead {
 public:
  // Spreads a row-major or column-major matrix over `calls` calls of `advance`.
  Lookahead(const MatrixProduct<T>::Matrix& matrix, int64_t rows, int64_t columns, int64_t calls)
      : data_(matrix.data) {
    const bool by_row = matrix.column_stride == 1;
    stride_ = by_row ? matrix.row_stride : matrix.column_stride;
    width_ = by_row ? columns : rows;
    count_ = width_ <= 0 ? 0 : by_row ? rows : columns;
    calls_ = calls;
  }

  void advance() {
    for (credit_ += count_; credit_ > 0; credit_ -= calls_)
      prefetch_row(data_ + done_++ * stride_, width_);
  }

 private:
  const T* data_;
  int64_t stride_;
  int64_t width_;
  int64_t count_;
  int64_t calls_;
  int64_t done_ = 0;
  int64_t credit_ = 0;
};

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
