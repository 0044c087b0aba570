#pragma once

// The micro-kernel that both forms of the dense matrix product share, and the panels that it reads.

#include "lacuna/tensor/cpu/simd/lanes.h"
#include "lacuna/tensor/cpu/simd/loops.h"
#include "lacuna/tensor/cpu/simd/prefetch.h"

namespace lacuna::cpu {

// Register blocking: the micro-kernel computes a strip at most kWidest vectors wide, with as many
// rows as there are registers for.
constexpr int kWidest = kRegisters / 8;
constexpr int kRowsOfWidest = 6;
constexpr int kRowsOfNarrower = 8;

// Copies `depth` rows and `width` columns of b into rows of kVectors vectors, padded with zeros.
template <int kVectors, class T, class Stored = T>
void pack_panel(const typename MatrixProduct<Stored>::Matrix b, int64_t depth, int64_t width,
                Lanes<T>* panel) {
  using V = Lanes<T>;
  for (int v = 0; v < kVectors; ++v) {
    const int64_t lanes_used = smaller(V::kCount, width - v * V::kCount);
    const Stored* from = b.data + v * V::kCount * b.column_stride;
    if (b.column_stride == 1 || V::kCount == 1) {
      for (int64_t k = 0; k < depth; ++k) {
        panel[k * kVectors + v] = V::load(from + k * b.row_stride, lanes_used);
      }
    } else if constexpr (V::kCount > 1) {
      for_each_vector<T>(depth, [&](int64_t k, auto count) {
        const auto square = load_transposed<T>(from + k, b.column_stride, lanes_used, count);
        for (int i = 0; i < V::kCount; ++i) panel[(k + i) * kVectors + v].p = square.packet[i];
      });
    }
  }
}

// Each lane of `a` and `b` holds two bfloat16 numbers. Adds both their products to `sum`, the upper
// one first. Only AVX-512 has an instruction for that; the other builds spell it out for the tests.
LACUNA_PORTABLE Lanes<float> add_pair_products(Lanes<float> a, Lanes<float> b, Lanes<float> sum) {
#ifdef __AVX512F__
  // As assembly, so that the compiler uses this extension nowhere else.
  asm("vdpbf16ps %2, %1, %0" : "+v"(sum.p) : "v"(a.p), "v"(b.p));
  return sum;
#else
  using V = Lanes<float>;
  const auto upper = [](V x) { return V::of(V::Packet(V::Words(x.p) & 0xffff0000U)); };
  const auto lower = [](V x) { return V::of(V::Packet(V::Words(x.p) << 16)); };
  return multiply_add(lower(a), lower(b), multiply_add(upper(a), upper(b), sum));
#endif
}

// The micro-kernel: multiplies up to kRows rows of a by a packed panel of b, with the sums in
// registers. If there are fewer rows, the last is repeated and the extra sums are not stored.
template <int kRows, int kVectors, bool kInPairs = false, class T>
void multiply_rows(const MatrixProduct<T> p, const Lanes<T>* panel, bool add) {
  using V = Lanes<T>;
  const T* rows[kRows];
  V sums[kRows][kVectors];
#pragma GCC unroll 16
  for (int r = 0; r < kRows; ++r) {
    rows[r] = p.a.data + smaller(r, p.m - 1) * p.a.row_stride;
    for (int v = 0; v < kVectors; ++v) sums[r][v] = V(0);
  }
#pragma GCC unroll 2
  for (int64_t k = 0; k < p.k; ++k, panel += kVectors) {
#pragma GCC unroll 16
    for (int r = 0; r < kRows; ++r) {
      const V factor(rows[r][k * p.a.column_stride]);
      for (int v = 0; v < kVectors; ++v) {
        if constexpr (kInPairs) {
          sums[r][v] = add_pair_products(factor, panel[v], sums[r][v]);
        } else {
          sums[r][v] = multiply_add(factor, panel[v], sums[r][v]);
        }
      }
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
template <class T, Isa = kIsa>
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

}  // namespace lacuna::cpu
