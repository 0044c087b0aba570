#include "lacuna/sparse/algebra/launch.h"

#include <algorithm>

#include "lacuna/sparse/cpu/backend.h"
#include "lacuna/sparse/cuda/backend.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/views.h"
#include "lacuna/tensor/meta/backend.h"

namespace lacuna::sparse {
namespace {

class MetaSparseBackend final : public SparseBackend {
 public:
  void spmm(const SpmmArgs& /*args*/) override {}
  void sddmm(const SddmmArgs& /*args*/) override {}
  void attend(const AttentionArgs& /*args*/) override {}
  void sparse_sddmm(const SparseSddmmArgs& /*args*/) override {}
  Ref<Storage> sum_long_rows(const LookupUpdateArgs& /*args*/) override {
    return Storage::allocate(0, kMeta);
  }
  void update_rows(const LookupUpdateArgs& /*args*/, const Storage& /*workspace*/) override {}
  void solve_triangular(const TriangularSolveArgs& /*args*/) override {}
  ProductIndices multiply_patterns(const CsrMatrix& /*a*/, const CsrMatrix& /*b*/) override {
    meta::fail_without_data("matmul");
  }
};

}  // namespace

SparseBackend& backend_of(Device device) {
  static constinit cpu::CpuSparseBackend cpu_backend;
  static constinit cuda::CudaSparseBackend cuda_backend;
  static constinit MetaSparseBackend meta_backend;
  if (device.is_cpu()) return cpu_backend;
  if (device.is_cuda()) return cuda_backend;
  return meta_backend;
}

DenseTensor readable(const DenseTensor& x) {
  return x.defined() ? dense::contiguous(x, compute_dtype(x.dtype())) : x;
}

// CUDA's kernels hold the bytes between rows in 32 bits.
bool is_summable_in_place(const DenseTensor& x) {
  if (!is_floating_point(x.dtype())) return false;
  return x.is_contiguous() || (dense::slice(x, 0, 0, 1).is_contiguous() &&
                               x.stride(0) * element_size(kDouble) <= INT32_MAX);
}

int64_t row_stride_of(const DenseTensor& x) {
  return x.is_contiguous() ? product(x.sizes().slice(1)) : x.stride(0);
}

DType common_index_dtype(const EntryList& matrix) {
  return dense::index_dtype(larger(matrix.count(), std::ranges::max(matrix.sizes())));
}

std::optional<PlannedPattern> planned_pattern(const Launch& launch, const EntryList& entries,
                                              PatternProduct product, DType dtype) {
  if (!backend_of(launch).plans() || !entries.is_canonical() || !is_floating_point(dtype) ||
      common_index_dtype(entries) != kInt) {
    return std::nullopt;
  }
  // SDDMM would build the CSR offsets only for the plan, so skip it if they would outnumber the
  // entries.
  if (product == PatternProduct::kSddmm && entries.sizes()[0] > entries.count())
    return std::nullopt;

  const Input offsets = launch.read(entries.offsets());
  const Input rows = launch.read(entries.coordinate(0));
  const Input columns = launch.read(entries.coordinate(1));
  // A pattern may hold small indices in 64 bits.
  if (offsets.dtype != kInt || rows.dtype != kInt || columns.dtype != kInt) return std::nullopt;
  return PlannedPattern{.plans = &entries.plans(),
                        .rows = entries.sizes()[0],
                        .columns = entries.sizes()[1],
                        .offsets = offsets.as<int32_t>(),
                        .row_of_each = rows.as<int32_t>(),
                        .column_of_each = columns.as<int32_t>()};
}

CsrArrays::CsrArrays(const EntryList& pattern, DType index)
    : column_count_(pattern.sizes()[1]),
      offsets_(dense::cast(pattern.offsets(), index)),
      columns_(dense::cast(pattern.coordinate(1), index)) {}

CsrMatrix CsrArrays::read(const Launch& launch, Input values) const {
  return {.rows = offsets_.numel() - 1,
          .columns = column_count_,
          .entries = columns_.numel(),
          .offsets = launch.read(offsets_),
          .column_array = launch.read(columns_),
          .values = values};
}

}  // namespace lacuna::sparse
