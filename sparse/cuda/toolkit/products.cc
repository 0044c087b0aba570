#include <memory>

#include "lacuna/sparse/cuda/toolkit/descriptors.h"
#include "lacuna/sparse/cuda/toolkit/toolkit_driver.h"
#include "lacuna/tensor/cuda/scratch.h"
#include "lacuna/tensor/cuda/toolkit/reals.h"
#include "lacuna/tensor/runtime/cuda/toolkit/status.h"
#include "lacuna/tensor/support/integers.h"

namespace lacuna::cuda {
namespace {

using Routine = LibraryProduct::Routine;

// Owns the sparse descriptor and the buffer in which cuSPARSE keeps what it has learned of the
// pattern.
class CusparsePlan final : public LibraryPlan {
 public:
  CusparsePlan(const LibraryProduct& product, NativeStream stream)
      : matrix_(describe_sparse(product)) {
    size_t bytes = 0;
    check("cuSPARSE's buffer size", call(product, stream, &bytes, cusparseSpMV_bufferSize,
                                         cusparseSpMM_bufferSize, cusparseSDDMM_bufferSize));
    buffer_ = allocate_storage(larger(static_cast<int64_t>(bytes), 1));
    if (product.routine == Routine::kSpmm) return;  // its algorithm has nothing to prepare
    check("cuSPARSE's preprocessing",
          call(product, stream, buffer_->address(), cusparseSpMV_preprocess,
               cusparseSpMM_preprocess, cusparseSDDMM_preprocess));
  }

  void run(const LibraryProduct& product, NativeStream stream) override {
    // cuSPARSE does not promise that beta = 0 ignores a NaN in the uninitialised result.
    const bool samples = product.routine == Routine::kSddmm;
    const int64_t count = samples ? product.entries : product.rows * product.width;
    check("cudaMemsetAsync",
          cudaMemsetAsync(const_cast<std::byte*>(samples ? product.values : product.left), 0,
                          count * element_size(product.dtype), stream));
    check("cusparseSpMatSetValues",
          cusparseSpMatSetValues(matrix_.get(), const_cast<std::byte*>(product.values)));
    check("cuSPARSE's product",
          call(product, stream, buffer_->address(), cusparseSpMV, cusparseSpMM, cusparseSDDMM));
  }

 private:
  // The three steps of a cuSPARSE routine (buffer size, preprocessing and running) differ only in
  // their last argument.
  template <class Last, class Spmv, class Spmm, class Sddmm>
  cusparseStatus_t call(const LibraryProduct& product, NativeStream stream, Last last, Spmv spmv,
                        Spmm spmm, Sddmm sddmm) const {
    cusparseHandle_t handle = sparse_handle(stream);
    const Reals reals(product.dtype);
    if (product.routine == Routine::kSpmv) {
      const VectorDescriptor left = describe_vector(product.left, product.rows, product.dtype);
      const VectorDescriptor right = describe_vector(product.right, product.columns, product.dtype);
      return spmv(handle, kAsIs, reals.one, matrix_.get(), right.get(), reals.zero, left.get(),
                  reals.type, CUSPARSE_SPMV_CSR_ALG2, last);
    }
    const MatrixDescriptor left =
        describe_matrix(product.left, product.rows, product.width, product.dtype);
    const MatrixDescriptor right =
        describe_matrix(product.right, product.columns, product.width, product.dtype);
    if (product.routine == Routine::kSpmm) {
      return spmm(handle, kAsIs, kAsIs, reals.one, matrix_.get(), right.get(), reals.zero,
                  left.get(), reals.type, CUSPARSE_SPMM_COO_ALG2, last);
    }
    return sddmm(handle, kAsIs, CUSPARSE_OPERATION_TRANSPOSE, reals.one, left.get(), right.get(),
                 reals.zero, matrix_.get(), reals.type, CUSPARSE_SDDMM_ALG_DEFAULT, last);
  }

  SparseDescriptor matrix_;
  Ref<Storage> buffer_;
};

}  // namespace

std::unique_ptr<LibraryPlan> ToolkitSparseDriver::plan(const LibraryProduct& product,
                                                       NativeStream stream) {
  return std::make_unique<CusparsePlan>(product, stream);
}

}  // namespace lacuna::cuda
