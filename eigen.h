#pragma once

/// \file
/// Views between CPU tensors and your own Eigen, without copying values. The viewed object must
/// outlive the view. Lacuna cannot detect writes made through Eigen.

#include <span>

#include <Eigen/Core>
#include <Eigen/SparseCore>

#include "lacuna/lacuna.h"

namespace lacuna {

/// The Eigen view of a dense tensor: a row-major matrix with any strides.
template <class T>
using EigenMap = Eigen::Map<Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>,
                            Eigen::Unaligned, Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>>;

/// Views a dense CPU matrix as an Eigen matrix, or a vector as a single column. `T` must match the
/// tensor's dtype.
template <class T>
EigenMap<T> as_eigen(const Tensor& x) {
  if (x.is_sparse() || x.dim() < 1 || x.dim() > 2 || !x.is_cpu()) {
    fail("as_eigen", "expected a dense vector or matrix on the cpu, but got shape ", x.sizes(),
         " on ", x.device());
  }
  const bool is_matrix = x.dim() == 2;
  return {x.data_ptr<T>(),
          x.size(0),
          is_matrix ? x.size(1) : 1,
          {x.stride(0), is_matrix ? x.stride(1) : 1}};
}

/// Views an Eigen matrix, array, map or block as a dense tensor. An Eigen vector type gives a
/// tensor of one dimension.
template <class Dense>
  requires requires(Dense& x) {
    x.data();
    x.rowStride();
  }
Tensor from_eigen(Dense& x) {
  constexpr DType kType = kDTypeOf<typename Dense::Scalar>;
  if constexpr (Dense::IsVectorAtCompileTime)
    return from_blob(x.data(), {x.size()}, {x.innerStride()}, kType);
  return from_blob(x.data(), {x.rows(), x.cols()}, {x.rowStride(), x.colStride()}, kType);
}

/// Views a sparse CPU matrix as a read-only Eigen sparse matrix. `kOrder` must be row-major for COO
/// and CSR, and column-major for CSC.
template <class T, int kOrder = Eigen::RowMajor>
Eigen::Map<const Eigen::SparseMatrix<T, kOrder>> as_eigen_sparse(const Tensor& x) {
  if (!x.is_sparse() || (x.layout() == kSparseCsc) != (kOrder == Eigen::ColMajor))
    fail("as_eigen_sparse", "a ", x.layout(), " tensor of shape ", x.sizes(),
         " is not a matrix of that order");
  const auto [offsets, indices] = compressed_indices(x);
  return {x.size(0),      x.size(1),      x.nnz(),
          offsets.data(), indices.data(), as_span<const T>(x.values()).data()};
}

/// Views a compressed Eigen sparse matrix as a CSR tensor if it is row-major, or else as a CSC one.
/// The values are shared; the indices are checked and copied.
template <class Sparse>
  requires requires(Sparse& x) { x.outerIndexPtr(); }
Tensor from_eigen(Sparse& x) {
  if (!x.isCompressed()) fail("from_eigen", "the matrix is not compressed; call makeCompressed()");
  const Tensor starts = from_span(std::span(x.outerIndexPtr(), x.outerSize() + 1));
  const Tensor inner = from_span(std::span(x.innerIndexPtr(), x.nonZeros()));
  const Tensor values = from_span(std::span(x.valuePtr(), x.nonZeros()));
  const Tensor checked = sparse_csr_tensor(starts, inner, values, {x.outerSize(), x.innerSize()});
  if (!equal(checked.col_indices(), inner))
    fail("from_eigen", "the matrix has unsorted or repeated indices");
  const Tensor shared = checked.with_values(values);
  return Sparse::IsRowMajor ? shared : shared.t();
}

}  // namespace lacuna
