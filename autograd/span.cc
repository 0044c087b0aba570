#include "lacuna/autograd/span.h"

#include "lacuna/engine/variable_state.h"

namespace lacuna {

CompressedIndices compressed_indices(const Tensor& x) {
  constexpr std::string_view kOp = "compressed_indices";
  const Pattern& pattern = sparse_of(kOp, x).sparsity().pattern();
  if (x.dim() != 2 || pattern.dim() != 2 || !x.is_cpu())
    fail(kOp, "expected a sparse matrix on the cpu, but got shape ", x.sizes(), " on ", x.device());
  const auto view = [&](const DenseTensor& indices) {
    if (indices.dtype() != kInt)
      fail(kOp, "this matrix of shape ", x.sizes(), " does not have 32-bit indices");
    return std::span<const int32_t>(indices.data<int32_t>(), indices.numel());
  };
  const std::span indices = view(pattern.coordinate(1));
  return {view(pattern.offsets()), indices};
}

}  // namespace lacuna
