#include "lacuna/sparse/cuda/toolkit/descriptors.h"

#include "lacuna/tensor/cuda/toolkit/reals.h"
#include "lacuna/tensor/error.h"

namespace lacuna::cuda {

void check(std::string_view call, cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS)
    fail("cuda", call, " failed: ", cusparseGetErrorString(status));
}

SparseDescriptor describe_sparse(const LibraryProduct& product) {
  auto* rows = const_cast<int32_t*>(product.row_array);
  auto* columns = const_cast<int32_t*>(product.column_array);
  auto* values = const_cast<std::byte*>(product.values);
  const cudaDataType type = Reals(product.dtype).type;
  cusparseSpMatDescr_t matrix = nullptr;
  if (product.routine == LibraryProduct::Routine::kSpmm) {
    check("cusparseCreateCoo",
          cusparseCreateCoo(&matrix, product.rows, product.columns, product.entries, rows, columns,
                            values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, type));
  } else {
    check("cusparseCreateCsr",
          cusparseCreateCsr(&matrix, product.rows, product.columns, product.entries, rows, columns,
                            values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_BASE_ZERO, type));
  }
  return SparseDescriptor(matrix);
}

MatrixDescriptor describe_matrix(const std::byte* data, int64_t rows, int64_t columns,
                                 DType dtype) {
  cusparseDnMatDescr_t matrix = nullptr;
  check("cusparseCreateDnMat",
        cusparseCreateDnMat(&matrix, rows, columns, columns, const_cast<std::byte*>(data),
                            Reals(dtype).type, CUSPARSE_ORDER_ROW));
  return MatrixDescriptor(matrix);
}

VectorDescriptor describe_vector(const std::byte* data, int64_t size, DType dtype) {
  cusparseDnVecDescr_t vector = nullptr;
  check("cusparseCreateDnVec",
        cusparseCreateDnVec(&vector, size, const_cast<std::byte*>(data), Reals(dtype).type));
  return VectorDescriptor(vector);
}

}  // namespace lacuna::cuda
