#include "lacuna/tensor/cpu/simd/lanes.h"
#include "lacuna/tensor/cpu/simd/loops.h"

namespace lacuna::cpu {
namespace {

template <class T, int kOrder>
using MatrixOf = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, kOrder>;

template <class Matrix>
using Strided = Eigen::Map<Matrix, Eigen::Unaligned, Eigen::OuterStride<>>;

template <class T, class Use>
void as_eigen(const typename MatrixProduct<T>::Matrix& matrix, int64_t rows, int64_t columns,
              Use use) {
  if (matrix.column_stride == 1) {
    use(Strided<const MatrixOf<T, Eigen::RowMajor>>(matrix.data, rows, columns, matrix.row_stride));
  } else {
    use(Strided<const MatrixOf<T, Eigen::ColMajor>>(matrix.data, rows, columns,
                                                    matrix.column_stride));
  }
}

}  // namespace

template <Isa, class T>
void multiply_packed(const MatrixProduct<T>& p) {
  Strided<MatrixOf<T, Eigen::RowMajor>> out(p.out, p.m, p.n, p.out_row_stride);
  out.setZero();
  as_eigen<T>(p.a, p.m, p.k, [&](const auto& a) {
    as_eigen<T>(p.b, p.k, p.n, [&](const auto& b) { out.noalias() += a * b; });
  });
}

#define INSTANTIATE(T) template void multiply_packed<kIsa>(const MatrixProduct<T>&);
LACUNA_FOR_FLOATING_TYPES(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lacuna::cpu
