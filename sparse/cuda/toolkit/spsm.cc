#include <memory>

#include "lacuna/sparse/cuda/toolkit/descriptors.h"
#include "lacuna/sparse/cuda/toolkit/toolkit_driver.h"
#include "lacuna/tensor/cuda/scratch.h"
#include "lacuna/tensor/cuda/toolkit/reals.h"
#include "lacuna/tensor/runtime/cuda/toolkit/status.h"

namespace lacuna::cuda {

// cuSPARSE's analysis depends on the values as well as the pattern, so it is not cached.
void ToolkitSparseDriver::solve_triangular(const CsrMatrix& matrix, bool upper, Input right,
                                           Output out, int64_t width, NativeStream stream) {
  const SparseDescriptor triangle = describe_triangle(matrix, upper);
  const MatrixDescriptor given = describe_matrix(right.data, matrix.rows, width, out.dtype);
  const MatrixDescriptor solution = describe_matrix(out.data, matrix.rows, width, out.dtype);
  cusparseSpSMDescr_t made = nullptr;
  check("cusparseSpSM_createDescr", cusparseSpSM_createDescr(&made));
  const std::unique_ptr<cusparseSpSMDescr, DestroyDescriptor> state(made);
  const Reals reals(out.dtype);
  const auto step = [&](auto function, auto... rest) {
    check("cuSPARSE's SpSM",
          function(sparse_handle(stream), kAsIs, kAsIs, reals.one, triangle.get(), given.get(),
                   solution.get(), reals.type, CUSPARSE_SPSM_ALG_DEFAULT, state.get(), rest...));
  };

  check("cudaMemsetAsync",
        cudaMemsetAsync(out.data, 0, matrix.rows * width * element_size(out.dtype), stream));
  size_t bytes = 0;
  step(cusparseSpSM_bufferSize, &bytes);
  const Scratch analysis = workspace_of(bytes);
  step(cusparseSpSM_analysis, analysis.as<void>());
  step(cusparseSpSM_solve);
}

}  // namespace lacuna::cuda
