#include <memory>

#include "lacuna/sparse/cuda/toolkit/descriptors.h"
#include "lacuna/sparse/cuda/toolkit/toolkit_driver.h"
#include "lacuna/tensor/cuda/scratch.h"
#include "lacuna/tensor/cuda/toolkit/reals.h"

namespace lacuna::cuda {

ProductIndices ToolkitSparseDriver::multiply_patterns(const CsrMatrix& a, const CsrMatrix& b,
                                                      NativeStream stream) {
  const DType index = a.offsets.dtype;
  const IndexArray offsets(a.rows + 1, index, kCUDA);
  const SparseDescriptor left = describe_csr(a);
  const SparseDescriptor right = describe_csr(b);
  const SparseDescriptor result = describe_csr(
      {a.rows, b.columns, 0, offsets.elements(), {nullptr, index}, {nullptr, a.values.dtype}});

  cusparseSpGEMMDescr_t made = nullptr;
  check("cusparseSpGEMM_createDescr", cusparseSpGEMM_createDescr(&made));
  const std::unique_ptr<cusparseSpGEMMDescr, DestroyDescriptor> state(made);
  const Reals reals(a.values.dtype);
  // Only this algorithm works in chunks; the others hold all intermediate products at once.
  const auto step = [&](auto function, auto... rest) {
    check("cuSPARSE's SpGEMM", function(sparse_handle(stream), kAsIs, kAsIs, reals.one, left.get(),
                                        right.get(), reals.zero, result.get(), reals.type,
                                        CUSPARSE_SPGEMM_ALG3, state.get(), rest...));
  };

  size_t bytes = 0;
  step(cusparseSpGEMM_workEstimation, &bytes, nullptr);
  const Scratch estimation = workspace_of(bytes);
  step(cusparseSpGEMM_workEstimation, &bytes, estimation.as<void>());

  constexpr float kChunkFraction = 0.25;  // of those products
  size_t product_bytes = 0;
  step(cusparseSpGEMM_estimateMemory, kChunkFraction, &bytes, nullptr, nullptr);
  step(cusparseSpGEMM_estimateMemory, kChunkFraction, &bytes, workspace_of(bytes).as<void>(),
       &product_bytes);
  const Scratch computation = workspace_of(product_bytes);
  step(cusparseSpGEMM_compute, &product_bytes, computation.as<void>());

  int64_t rows = 0;
  int64_t columns = 0;
  int64_t entries = 0;
  check("cusparseSpMatGetSize", cusparseSpMatGetSize(result.get(), &rows, &columns, &entries));
  const IndexArray column_array(entries, index, kCUDA);
  if (entries == 0) return {offsets, column_array};
  const Scratch values(entries, a.values.dtype);
  check("cusparseCsrSetPointers",
        cusparseCsrSetPointers(result.get(), offsets.elements().data, column_array.elements().data,
                               values.as<void>()));
  step(cusparseSpGEMM_copy);
  return {offsets, column_array};
}

}  // namespace lacuna::cuda
