#include <cublas_v2.h>

#include "lacuna/tensor/cuda/scratch.h"
#include "lacuna/tensor/cuda/toolkit/reals.h"
#include "lacuna/tensor/cuda/toolkit/toolkit_driver.h"
#include "lacuna/tensor/runtime/cuda/toolkit/handles.h"
#include "lacuna/tensor/runtime/error.h"

namespace lacuna::cuda {
namespace {

// Streams that shared cuBLAS's own workspace could make it choose kernels differently from run to
// run.
constexpr int64_t kWorkspaceBytes = int64_t{32} << 20;

void check(std::string_view call, cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    fail("cuda", call, " failed: ", cublasGetStatusString(status));
}

cublasHandle_t create_handle() {
  cublasHandle_t handle = nullptr;
  check("cublasCreate", cublasCreate(&handle));
  // Otherwise the partial sums of a split product may be added in the half type.
  check("cublasSetMathMode",
        cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
  return handle;
}

cublasOperation_t operation(const BlasProduct::Matrix& x) {
  return x.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

}  // namespace

DenseDriver* toolkit_dense_driver() {
  static constinit ToolkitDenseDriver driver;
  return &driver;
}

void ToolkitDenseDriver::gemm(const BlasProduct& product, NativeStream stream) {
  cublasHandle_t handle = ThreadHandles<cublasHandle_t, create_handle>::current();
  const Scratch workspace(kWorkspaceBytes, kByte);
  check("cublasSetStream", cublasSetStream(handle, stream));
  check("cublasSetWorkspace",
        cublasSetWorkspace(handle, workspace.elements().data, kWorkspaceBytes));

  const auto& [c, a, b, operands, batch, m, n, k] = product;
  const Reals reals(c.dtype);
  const cudaDataType read_as = Reals(operands).type;
  const cublasComputeType_t compute = c.dtype == kDouble ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
  if (batch == 1) {
    check("cublasGemmEx",
          cublasGemmEx_64(handle, operation(a), operation(b), m, n, k, reals.one, a.data, read_as,
                          a.leading, b.data, read_as, b.leading, reals.zero, c.data, reals.type, m,
                          compute, CUBLAS_GEMM_DEFAULT));
  } else {
    check("cublasGemmStridedBatchedEx",
          cublasGemmStridedBatchedEx_64(handle, operation(a), operation(b), m, n, k, reals.one,
                                        a.data, read_as, a.leading, a.batch_stride, b.data, read_as,
                                        b.leading, b.batch_stride, reals.zero, c.data, reals.type,
                                        m, m * n, batch, compute, CUBLAS_GEMM_DEFAULT));
  }
}

}  // namespace lacuna::cuda
