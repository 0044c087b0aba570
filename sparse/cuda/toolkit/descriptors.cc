#include "lacuna/sparse/cuda/toolkit/descriptors.h"

#include "lacuna/tensor/cuda/toolkit/reals.h"
#include "lacuna/tensor/runtime/error.h"

namespace lacuna::cuda {

void check(std::string_view call, cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS)
    fail("cuda", call, " failed: ", cusparseGetErrorString(status));
}

SparseDescriptor describe_csr(const CsrMatrix& matrix) {
  const cusparseIndexType_t index =
      matrix.offsets.dtype == kLong ? CUSPARSE_INDEX_64I : CUSPARSE_INDEX_32I;
  cusparseSpMatDescr_t made = nullptr;
  check("cusparseCreateCsr",
        cusparseCreateCsr(&made, matrix.rows, matrix.columns, matrix.entries,
                          const_cast<std::byte*>(matrix.offsets.data),
                          const_cast<std::byte*>(matrix.column_array.data),
                          const_cast<std::byte*>(matrix.values.data), index, index,
                          CUSPARSE_INDEX_BASE_ZERO, Reals(matrix.values.dtype).type));
  return SparseDescriptor(made);
}

SparseDescriptor describe_triangle(const CsrMatrix& matrix, bool upper) {
  SparseDescriptor made = describe_csr(matrix);
  cusparseFillMode_t fill = upper ? CUSPARSE_FILL_MODE_UPPER : CUSPARSE_FILL_MODE_LOWER;
  cusparseDiagType_t diagonal = CUSPARSE_DIAG_TYPE_NON_UNIT;
  check("cusparseSpMatSetAttribute",
        cusparseSpMatSetAttribute(made.get(), CUSPARSE_SPMAT_FILL_MODE, &fill, sizeof fill));
  check("cusparseSpMatSetAttribute", cusparseSpMatSetAttribute(made.get(), CUSPARSE_SPMAT_DIAG_TYPE,
                                                               &diagonal, sizeof diagonal));
  return made;
}

SparseDescriptor describe_sparse(const LibraryProduct& product) {
  const Output rows = Output::of(const_cast<int32_t*>(product.row_array));
  const Output columns = Output::of(const_cast<int32_t*>(product.column_array));
  if (product.routine != LibraryProduct::Routine::kSpmm) {
    return describe_csr({product.rows,
                         product.columns,
                         product.entries,
                         rows,
                         columns,
                         {product.values, product.dtype}});
  }
  cusparseSpMatDescr_t made = nullptr;
  check("cusparseCreateCoo",
        cusparseCreateCoo(&made, product.rows, product.columns, product.entries, rows.data,
                          columns.data, const_cast<std::byte*>(product.values), CUSPARSE_INDEX_32I,
                          CUSPARSE_INDEX_BASE_ZERO, Reals(product.dtype).type));
  return SparseDescriptor(made);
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
