#pragma once

// A SIMD register with the operators of a number, built on Eigen's packets. Element i of an array
// always goes to lane i % kCount, even in a tail, so results do not depend on the array's
// alignment.

// Exact square roots and divisions, in place of Newton steps.
#define EIGEN_FAST_MATH 0

#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

// GCC warns of packets as template arguments.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wignored-attributes"
#endif

#include <Eigen/Core>
#include <unsupported/Eigen/SpecialFunctions>

#include "lacuna/tensor/kernels/reductions.h"
#include "lacuna/tensor/runtime/isa.h"
#include "lacuna/tensor/support/integers.h"
#include "lacuna/tensor/types/dtype.h"

namespace lacuna::cpu {

/// The instruction set that this source file is being compiled for.
constexpr Isa kIsa = Isa::LACUNA_ISA;

/// How many vector registers a loop has for its accumulators and operands.
#if defined(__AVX512F__) || defined(__aarch64__)
constexpr int kRegisters = 32;
#else
constexpr int kRegisters = 16;
#endif

namespace packet = Eigen::internal;

template <class T, Isa = kIsa>
struct Lanes {
  using Element = T;
  using Packet = packet::packet_traits<T>::type;
  static constexpr int kCount = packet::packet_traits<T>::size;

#if defined(__x86_64__) || defined(__aarch64__)
  static_assert(kCount > 1, "Eigen must vectorise on these processors");
#endif

  struct Mask {
    Packet bits;
  };

  /// The register's bits, as 32-bit integers.
  // NOLINTNEXTLINE(modernize-use-using): GCC drops a dependent attribute from an alias
  typedef uint32_t Words __attribute__((vector_size(sizeof(Packet))));

  Lanes() = default;
  template <class Number>
    requires std::is_arithmetic_v<Number>
  explicit Lanes(Number each) : p(packet::pset1<Packet>(static_cast<T>(each))) {}

  static Lanes of(Packet packed) {
    Lanes lanes;
    lanes.p = packed;
    return lanes;
  }

  /// The first `count` elements; the other lanes get `rest`, and their memory is not touched.
  LACUNA_PORTABLE static Lanes load(const T* from, int64_t count = kCount, T rest = 0) {
    if (is_whole(count)) return of(packet::ploadu<Packet>(from));
#ifdef __AVX512F__
    if constexpr (std::same_as<T, float>) {
      return of(_mm512_mask_loadu_ps(Lanes(rest).p, first<__mmask16>(count), from));
    } else {
      return of(_mm512_mask_loadu_pd(Lanes(rest).p, first<__mmask8>(count), from));
    }
#elifdef __AVX2__
    const Mask wanted = of(packet::plset<Packet>(0)) < Lanes(count);
    return select(wanted, of(packet::ploaduSegment<Packet>(from, 0, count)), Lanes(rest));
#else
    T padded[kCount];
    for (int i = 0; i < kCount; ++i) padded[i] = i < count ? from[i] : rest;
    return of(packet::ploadu<Packet>(padded));
#endif
  }

  /// The same from a half type, with zeros for the rest.
  template <HalfType H>
  LACUNA_PORTABLE static Lanes load(const H* from, int64_t count = kCount) {
    H padded[kCount];
    if (count < kCount) {
      for (int i = 0; i < kCount; ++i) padded[i].bits = i < count ? from[i].bits : 0;
      from = padded;
    }
#ifdef __AVX512F__
    const __m256i bits = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from));
    if constexpr (std::same_as<H, Half>) return of(_mm512_maskz_cvtph_ps(0xFFFF, bits));
    return of(_mm512_castsi512_ps(
        _mm512_maskz_slli_epi32(0xFFFF, _mm512_maskz_cvtepu16_epi32(0xFFFF, bits), 16)));
#elifdef __AVX2__
    const __m128i bits = _mm_loadu_si128(reinterpret_cast<const __m128i*>(from));
    if constexpr (std::same_as<H, Half>) return of(_mm256_cvtph_ps(bits));
    return of(_mm256_castsi256_ps(_mm256_slli_epi32(_mm256_cvtepu16_epi32(bits), 16)));
#else
    T widened[kCount];
    for (int i = 0; i < kCount; ++i) widened[i] = from[i];
    return load(widened);
#endif
  }

  LACUNA_PORTABLE void store(T* to, int64_t count = kCount) const {
    if (is_whole(count)) return packet::pstoreu(to, p);
#ifdef __AVX512F__
    if constexpr (std::same_as<T, float>) {
      _mm512_mask_storeu_ps(to, first<__mmask16>(count), p);
    } else {
      _mm512_mask_storeu_pd(to, first<__mmask8>(count), p);
    }
#else
    T all[kCount];
    packet::pstoreu(all, p);
    int64_t done = 0;
#pragma GCC unroll 4
    for (int64_t part = kCount / 2; part > 0; part /= 2) {
      if (count & part) __builtin_memcpy(to + done, all + done, part * sizeof(T));
      done += count & part;
    }
#endif
  }

  /// Rounds to a half type, as its constructor does.
  template <HalfType H>
  LACUNA_PORTABLE void store(H* to, int64_t count = kCount) const {
    H padded[kCount];
    H* whole = count < kCount ? padded : to;
#ifdef __AVX512F__
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(whole),
                        std::same_as<H, Half>
                            ? _mm512_maskz_cvtps_ph(0xFFFF, p, _MM_FROUND_TO_NEAREST_INT)
                            : _mm512_maskz_cvtepi32_epi16(0xFFFF, __m512i(bfloat16_words())));
#elifdef __AVX2__
    const auto words = __m256i(bfloat16_words());
    _mm_storeu_si128(reinterpret_cast<__m128i*>(whole),
                     std::same_as<H, Half> ? _mm256_cvtps_ph(p, _MM_FROUND_TO_NEAREST_INT)
                                           : _mm_packus_epi32(_mm256_castsi256_si128(words),
                                                              _mm256_extracti128_si256(words, 1)));
#else
    for (int i = 0; i < kCount; ++i) whole[i].bits = H(p[i]).bits;
#endif
    for (int i = 0; count < kCount && i < count; ++i) to[i].bits = padded[i].bits;
  }

  /// Folds the lanes into one number.
  T fold(fn::Sum) const { return packet::predux(p); }
  T fold(fn::Product) const { return packet::predux_mul(p); }
  T fold(fn::Max) const { return has_nan() ? T(NAN) : packet::predux_max(p); }
  T fold(fn::Min) const { return has_nan() ? T(NAN) : packet::predux_min(p); }

  friend Lanes operator+(Lanes a, Lanes b) { return of(packet::padd(a.p, b.p)); }
  friend Lanes operator-(Lanes a, Lanes b) { return of(packet::psub(a.p, b.p)); }
  friend Lanes operator*(Lanes a, Lanes b) { return of(packet::pmul(a.p, b.p)); }
  friend Lanes operator/(Lanes a, Lanes b) { return of(packet::pdiv(a.p, b.p)); }
  friend Lanes operator-(Lanes x) { return of(packet::pnegate(x.p)); }
  friend Lanes multiply_add(Lanes a, Lanes b, Lanes c) { return of(packet::pmadd(a.p, b.p, c.p)); }

  friend Mask operator==(Lanes a, Lanes b) { return {packet::pcmp_eq(a.p, b.p)}; }
  friend Mask operator<(Lanes a, Lanes b) { return {packet::pcmp_lt(a.p, b.p)}; }
  friend Mask operator<=(Lanes a, Lanes b) { return {packet::pcmp_le(a.p, b.p)}; }
  friend Mask operator>(Lanes a, Lanes b) { return b < a; }
  friend Mask is_nan(Lanes x) { return {packet::pcmp_lt_or_nan(x.p, x.p)}; }
  friend Lanes select(Mask mask, Lanes a, Lanes b) {
    return of(packet::pselect(mask.bits, a.p, b.p));
  }

  // Like std::max, these instructions propagate a NaN in `a` only. For a NaN in `b` the mask sets
  // all bits, which is also a NaN.
  friend Lanes maximum(Lanes a, Lanes b) {
    return of(packet::por(packet::pmax(a.p, b.p), is_nan(b).bits));
  }
  friend Lanes minimum(Lanes a, Lanes b) {
    return of(packet::por(packet::pmin(a.p, b.p), is_nan(b).bits));
  }

  friend Lanes abs(Lanes x) { return of(packet::pabs(x.p)); }
  friend Lanes atan2(Lanes y, Lanes x) { return of(packet::patan2(y.p, x.p)); }
  friend Lanes copysign(Lanes size, Lanes sign) {
    return of(packet::por(abs(size).p, packet::pand(sign.p, Lanes(-0.0).p)));
  }
  friend Lanes cos(Lanes x) { return of(packet::pcos(x.p)); }
  friend Lanes erf(Lanes x) {
    const Lanes bounded =
        fn::Clamp::apply(x, Lanes(-10), Lanes(10));  // Eigen's gives NaN for huge doubles
    return select(is_nan(x), x, of(packet::generic_fast_erf<T>::run(bounded.p)));
  }
  friend Lanes expm1(Lanes x) {
    // Near zero, where the subtraction would cancel, the series converges quickly.
    constexpr int kTerms = std::same_as<T, float> ? 8 : 14;
    Lanes series(1);
#pragma GCC unroll 16
    for (int k = kTerms; k > 1; --k)
      series = multiply_add(series, x * Lanes(T{1} / static_cast<T>(k)), Lanes(1));
    return select(abs(x) < Lanes(0.5), x * series, exp(x) - Lanes(1));
  }
  friend Lanes exp(Lanes x) { return of(packet::pexp(x.p)); }
  friend Lanes floor(Lanes x) { return of(packet::pfloor(x.p)); }
  friend Lanes log(Lanes x) { return of(packet::plog(x.p)); }
  friend Lanes log2(Lanes x) { return of(packet::plog2(x.p)); }
  friend Lanes log1p(Lanes x) { return of(packet::generic_log1p(x.p)); }
  // While the quotient is exact as a whole number, one fused multiply-add gives the exact rest. The
  // division may have rounded up to the next whole number, which leaves a negative rest.
  friend Lanes modulo(Lanes a, Lanes b) {
#ifdef EIGEN_VECTORIZE_FMA
    const Lanes size = abs(b);
    const Lanes whole = floor(abs(a) / size);
    const Lanes rest = multiply_add(-whole, size, abs(a));
    const Lanes unusual = select(is_nan(rest), Lanes(fn::kInfinity), whole);
    if (!packet::predux_any((Lanes(1 / std::numeric_limits<T>::epsilon()) < unusual).bits))
      return copysign(select(rest < Lanes(0), rest + size, rest), a);
#endif
    return one_at_a_time(a, b, [](T x, T y) { return fn::modulo(x, y); });
  }
  // The C library's is twice as fast as Eigen's, even one at a time.
  friend Lanes power(Lanes a, Lanes b) {
    return one_at_a_time(a, b, [](T x, T y) { return fn::power(x, y); });
  }
  friend Lanes rint(Lanes x) { return of(packet::print(x.p)); }
  friend Lanes sin(Lanes x) { return of(packet::psin(x.p)); }
  friend Lanes sqrt(Lanes x) { return of(packet::psqrt(x.p)); }
  friend Lanes tanh(Lanes x) { return select(is_nan(x), x, of(packet::ptanh(x.p))); }

  Packet p;

 private:
  // AVX-512's masked loads and stores cost nothing extra, so there a count that is not a
  // compile-time constant is not worth a branch.
  LACUNA_PORTABLE static bool is_whole(int64_t count) {
    return (kIsa != Isa::kAvx512 || __builtin_constant_p(count)) && count == kCount;
  }

  template <class Bits>
  static Bits first(int64_t count) {
    return static_cast<Bits>((1U << count) - 1);
  }

  template <class Function>
  LACUNA_PORTABLE static Lanes one_at_a_time(Lanes a, Lanes b, const Function& function) {
    T left[kCount];
    T right[kCount];
    a.store(left);
    b.store(right);
    for (int i = 0; i < kCount; ++i) left[i] = function(left[i], right[i]);
    return load(left);
  }

  LACUNA_PORTABLE Words bfloat16_words() const {
    const auto words = Words(p);
    const auto nan = Words(is_nan(*this).bits);
    return (((words + 0x7fffU + (words >> 16 & 1U)) & ~nan) | (0x7fc00000U & nan)) >> 16;
  }

  bool has_nan() const { return packet::predux_any(is_nan(*this).bits); }
};

/// Integers take the same loops, one at a time.
template <Isa I>
struct Lanes<int64_t, I> {
  static constexpr int kCount = 1;

  Lanes() = default;
  Lanes(int64_t each) : value(each) {}
  operator int64_t() const { return value; }

  static Lanes load(const int64_t* from, int64_t /*count*/ = 1, int64_t /*rest*/ = 0) {
    return *from;
  }
  void store(int64_t* to, int64_t /*count*/ = 1) const { *to = value; }
  int64_t fold(auto /*reduction*/) const { return value; }

  friend Lanes abs(Lanes x) { return x < 0 ? -x : x.value; }
  friend Lanes maximum(Lanes a, Lanes b) { return larger(a, b); }
  friend Lanes minimum(Lanes a, Lanes b) { return smaller(a, b); }
  friend Lanes multiply_add(Lanes a, Lanes b, Lanes c) { return a * b + c; }
  friend Lanes power(Lanes a, Lanes b) { return fn::power(a.value, b.value); }

  int64_t value;
};

/// Calls `body(i, count)` for each vector of [0, size). `count` is a constant except at the tail.
template <class T, class Body>
LACUNA_PORTABLE void for_each_vector(int64_t size, const Body& body) {
  constexpr int64_t kCount = Lanes<T>::kCount;
  int64_t i = 0;
  for (; i + kCount <= size; i += kCount) body(i, std::integral_constant<int64_t, kCount>());
  if (i < size) body(i, size - i);
}

/// The columns of a matrix of at most a vector's width each way, padded with zeros.
template <class T, class Stored, Isa = kIsa>
LACUNA_PORTABLE auto load_transposed(const Stored* from, int64_t row_stride, int64_t rows,
                                     int64_t columns) {
  using V = Lanes<T>;
  packet::PacketBlock<typename V::Packet, V::kCount> square;
  for (int r = 0; r < V::kCount; ++r)
    square.packet[r] = (r < rows ? V::load(from + r * row_stride, columns) : V(0)).p;
  packet::ptranspose(square);
  return square;
}

/// Lane i of the result is the sum of the lanes of `vectors[i]`. That takes far fewer instructions
/// than folding each: every level of the tree adds two vectors' halves into one.
template <class T, int kVectors = Lanes<T>::kCount, Isa = kIsa>
LACUNA_PORTABLE Lanes<T> sum_each(const Lanes<T>* vectors) {
  using V = Lanes<T>;
  if constexpr (kVectors == 1) {
    return *vectors;
  } else {
    constexpr int kGap = kVectors / 2;
    const auto a = sum_each<T, kGap>(vectors).p;
    const auto b = sum_each<T, kGap>(vectors + kGap).p;
    return [&]<int... kLane>(std::integer_sequence<int, kLane...>) {
      return V::of(__builtin_shufflevector(a, b, (kLane & kGap ? V::kCount + kLane : kLane)...)) +
             V::of(
                 __builtin_shufflevector(a, b, (kLane & kGap ? V::kCount : 0) + (kLane ^ kGap)...));
    }(std::make_integer_sequence<int, V::kCount>());
  }
}

/// Reduces `term(i, count)` over the vectors of [0, size) with the reduction R. A term's unused
/// lanes must hold the identity. Long sums are blocked, which keeps their rounding error small.
template <class R, class T, class Term>
LACUNA_PORTABLE T fold_vectors(int64_t size, const Term& term) {
  using V = Lanes<T>;
  constexpr int64_t kStep = 4 * V::kCount;
  constexpr int64_t kBlock = 64 * kStep;
  const std::integral_constant<int64_t, V::kCount> whole;
  const V identity(R::template kIdentity<T>);

  V total = identity;
  int64_t i = 0;
  while (i + kStep <= size) {
    V partial[4] = {identity, identity, identity, identity};
    for (const int64_t end = smaller(size, i + kBlock); i + kStep <= end; i += kStep) {
      for (int k = 0; k < 4; ++k) partial[k] = R::apply(partial[k], term(i + k * V::kCount, whole));
    }
    total = R::apply(total,
                     R::apply(R::apply(partial[0], partial[1]), R::apply(partial[2], partial[3])));
  }
  for_each_vector<T>(size - i,
                     [&](int64_t j, auto count) { total = R::apply(total, term(i + j, count)); });
  return total.fold(R());
}

template <class R, class T, Isa = kIsa>
LACUNA_PORTABLE T fold_row(const T* row, int64_t size) {
  return fold_vectors<R, T>(size, [&](int64_t i, auto count) {
    return Lanes<T>::load(row + i, count, R::template kIdentity<T>);
  });
}

template <class T, Isa = kIsa>
LACUNA_PORTABLE T dot(const T* a, const T* b, int64_t size) {
  using V = Lanes<T>;
  return fold_vectors<fn::Sum, T>(size, [&](int64_t i, auto count) -> V {
    return V::load(a + i, count) * V::load(b + i, count);
  });
}

}  // namespace lacuna::cpu

// Instantiates a loop for each type that this instruction set serves.
#define LACUNA_FOR_FLOATING_TYPES(INSTANTIATE) INSTANTIATE(float) INSTANTIATE(double)
#ifdef LACUNA_WIDE
#define LACUNA_FOR_COMPUTE_TYPES(INSTANTIATE) LACUNA_FOR_FLOATING_TYPES(INSTANTIATE)
#else
#define LACUNA_FOR_COMPUTE_TYPES(INSTANTIATE) \
  LACUNA_FOR_FLOATING_TYPES(INSTANTIATE) INSTANTIATE(int64_t)
#endif
