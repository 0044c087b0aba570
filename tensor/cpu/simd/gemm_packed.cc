#include "lacuna/tensor/cpu/simd/lanes.h"
#include "lacuna/tensor/cpu/simd/loops.h"

// Eigen compiles four forms of its AVX-512 kernel, at five seconds each, and chooses at run time.
// Ours is always the one for a factor of 1 and contiguous rows.
#if EIGEN_USE_AVX512_GEMM_KERNELS
#define LEAVE_OUT(T, kRows, kIsFactorOne, kIsContiguous)                                           \
  template <>                                                                                      \
  inline void gemm_kern_avx512<T, kRows, 8, kIsFactorOne, false, kIsContiguous>(                   \
      Index, Index, Index, T*, const T*, const T*, T*, Index, Index, Index, Index, Index, Index) { \
    __builtin_trap();                                                                              \
  }
#define LEAVE_OUT_OTHERS(T, kRows) \
  LEAVE_OUT(T, kRows, false, true) \
  LEAVE_OUT(T, kRows, true, false) LEAVE_OUT(T, kRows, false, false)
namespace Eigen::internal {
LEAVE_OUT_OTHERS(float, 48)
LEAVE_OUT_OTHERS(double, 24)
}  // namespace Eigen::internal
#undef LEAVE_OUT_OTHERS
#undef LEAVE_OUT
#endif

namespace lacuna::cpu {
namespace {

// Calls `use` with a matrix's storage order, as a constant, and its leading dimension.
template <class Matrix, class Use>
void with_order_of(const Matrix& matrix, const Use& use) {
  if (matrix.column_stride == 1) {
    use(std::integral_constant<int, Eigen::RowMajor>(), matrix.row_stride);
  } else {
    use(std::integral_constant<int, Eigen::ColMajor>(), matrix.column_stride);
  }
}

}  // namespace

// This is the kernel behind Eigen's `a * b`. The expression would also compile its kernels for
// vectors and tiny matrices, which takes longer than all the rest.
template <Isa, class T>
void multiply_packed(const MatrixProduct<T>& p) {
  using Eigen::Dynamic, Eigen::RowMajor;
  for (int64_t row = 0; row < p.m; ++row)
    __builtin_memset(p.out + row * p.out_row_stride, 0, p.n * sizeof(T));
  Eigen::internal::gemm_blocking_space<RowMajor, T, T, Dynamic, Dynamic, Dynamic> blocking(
      p.m, p.n, p.k, 1, true);
  with_order_of(p.a, [&](auto a_order, int64_t a_stride) {
    with_order_of(p.b, [&](auto b_order, int64_t b_stride) {
      Eigen::internal::general_matrix_matrix_product<Eigen::Index, T, decltype(a_order)::value,
                                                     false, T, decltype(b_order)::value, false,
                                                     RowMajor, 1>::run(p.m, p.n, p.k, p.a.data,
                                                                       a_stride, p.b.data, b_stride,
                                                                       p.out, 1, p.out_row_stride,
                                                                       1, blocking);
    });
  });
}

#define INSTANTIATE(T) template void multiply_packed<kIsa>(const MatrixProduct<T>&);
LACUNA_FOR_FLOATING_TYPES(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lacuna::cpu
