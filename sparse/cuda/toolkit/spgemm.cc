#include <memory>

#include "lacuna/sparse/cuda/toolkit/descriptors.h"
#include "lacuna/sparse/cuda/toolkit/toolkit_driver.h"
#include "lacuna/tensor/cuda/memory.h"
#include "lacuna/tensor/cuda/toolkit/reals.h"
#include "lacuna/tensor/launch.h"

namespace lacuna::cuda {

dense::Segments ToolkitSparseDriver::multiply_patterns(const LibraryMatrix& a,
                                                       const LibraryMatrix& b,
                                                       NativeStream stream) {
  const Launch launch("matmul", resolve(kCUDA));
  const DType index = a.offsets.dtype;
  dense::Segments product = {DenseTensor::empty(a.rows + 1, index, kCUDA), {}};
  const Output offsets = launch.write(product.offsets);
  const SparseDescriptor left = describe_csr(a);
  const SparseDescriptor right = describe_csr(b);
  const SparseDescriptor result =
      describe_csr({a.rows, b.columns, 0, offsets, {nullptr, index}, {nullptr, a.values.dtype}});

  cusparseSpGEMMDescr_t made = nullptr;
  check("cusparseSpGEMM_createDescr", cusparseSpGEMM_createDescr(&made));
  const std::unique_ptr<cusparseSpGEMMDescr, DestroyDescriptor> state(made);
  const Reals reals(a.values.dtype);
  // The default algorithm gives up on large products; this one bounds its memory.
  const auto step = [&](auto function, auto... rest) {
    check("cuSPARSE's SpGEMM", function(sparse_handle(stream), kAsIs, kAsIs, reals.one, left.get(),
                                        right.get(), reals.zero, result.get(), reals.type,
                                        CUSPARSE_SPGEMM_ALG2, state.get(), rest...));
  };

  size_t bytes = 0;
  step(cusparseSpGEMM_workEstimation, &bytes, nullptr);
  const Scratch estimation = workspace_of(bytes);
  step(cusparseSpGEMM_workEstimation, &bytes, estimation.as<void>());

  constexpr float kChunkFraction = 1;  // which this algorithm ignores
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
  product.members = DenseTensor::empty(entries, index, kCUDA);
  if (entries == 0) return product;
  const Scratch values(entries, a.values.dtype);
  check("cusparseCsrSetPointers",
        cusparseCsrSetPointers(result.get(), offsets.data, launch.write(product.members).data,
                               values.as<void>()));
  step(cusparseSpGEMM_copy);
  return product;
}

}  // namespace lacuna::cuda
