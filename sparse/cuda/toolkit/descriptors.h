#pragma once

#include <memory>
#include <string_view>

#include <cusparse.h>

#include "lacuna/sparse/cuda/sparse_driver.h"

// cuSPARSE's descriptions of a product's operands. Making them needs no GPU.

namespace lacuna::cuda {

inline constexpr cusparseOperation_t kAsIs = CUSPARSE_OPERATION_NON_TRANSPOSE;

void check(std::string_view call, cusparseStatus_t status);

struct DestroyDescriptor {
  void operator()(cusparseSpMatDescr_t matrix) const noexcept { cusparseDestroySpMat(matrix); }
  void operator()(cusparseDnMatDescr_t matrix) const noexcept { cusparseDestroyDnMat(matrix); }
  void operator()(cusparseDnVecDescr_t vector) const noexcept { cusparseDestroyDnVec(vector); }
  void operator()(cusparseSpGEMMDescr_t state) const noexcept {
    cusparseSpGEMM_destroyDescr(state);
  }
  void operator()(cusparseSpSMDescr_t state) const noexcept { cusparseSpSM_destroyDescr(state); }
};

using SparseDescriptor = std::unique_ptr<cusparseSpMatDescr, DestroyDescriptor>;
using MatrixDescriptor = std::unique_ptr<cusparseDnMatDescr, DestroyDescriptor>;
using VectorDescriptor = std::unique_ptr<cusparseDnVecDescr, DestroyDescriptor>;

/// COO for SpMM, else CSR.
SparseDescriptor describe_sparse(const LibraryProduct& product);
SparseDescriptor describe_csr(const CsrMatrix& matrix);
SparseDescriptor describe_triangle(const CsrMatrix& matrix, bool upper);
MatrixDescriptor describe_matrix(const std::byte* data, int64_t rows, int64_t columns, DType dtype);
VectorDescriptor describe_vector(const std::byte* data, int64_t size, DType dtype);

}  // namespace lacuna::cuda
