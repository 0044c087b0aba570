#include "lacuna/sparse/cpu/weight_kernels.h"

#include "lacuna/sparse/cpu/backend.h"
#include "lacuna/tensor/runtime/isa.h"

namespace lacuna::cpu {

WeightKernel CpuSparseBackend::weight_kernel(const WeightShape& shape) const {
  const auto real = [](int64_t count) { return static_cast<double>(count); };
  const double density = real(shape.entries) / real(shape.rows) / real(shape.columns);
  // Panels pay if a tile uses each column that it loads. Tokens that are rows would have to be
  // transposed anyway, so they pay sooner.
  const bool suits_panels =
      shape.tokens_are_rows ? density >= 1.0 / 256 : density >= 1.0 / 48 && shape.tokens >= 32;
  if (!suits_panels || shape.entries > INT32_MAX) return WeightKernel::kNone;
  if (!shape.tokens_are_rows) return WeightKernel::kPanels;
  if (getenv("KER")) return static_cast<WeightKernel>(atoi(getenv("KER")));

  // Rough cycles for each element of the matrix. Panels need a transpose's values put in order.
  const PanelShape panels(shape.tokens, shape.dtype);
  const double by_panels =
      density * (real(panels.count) * (1.2 + 0.58 * panels.vectors) + (shape.transposed ? 2 : 0));
  const bool expands_vectors = shape.dtype == kFloat && active_isa() != Isa::kBaseline;
  const double by_strips = (expands_vectors ? 0.25 : 0.25 + 1.5 * density) +
                           (1.5 + 0.56 * real(shape.tokens)) / real(panels.lanes);
  return by_strips < by_panels ? WeightKernel::kStrips : WeightKernel::kPanels;
}

void CpuSparseBackend::weight_product(const WeightProductArgs& args) {
  args.kernel == WeightKernel::kPanels ? multiply_by_panels(args) : multiply_by_strips(args);
}

void CpuSparseBackend::weight_gradient(const WeightGradientArgs& args) {
  args.kernel == WeightKernel::kPanels ? sample_by_panels(args) : sample_by_strips(args);
}

}  // namespace lacuna::cpu
