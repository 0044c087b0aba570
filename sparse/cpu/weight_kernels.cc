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
  const bool expands_vectors = shape.dtype == kFloat && active_isa() != Isa::kBaseline;
  // One token gains nothing from a panel, and the general product reads only the entries.
  if (shape.tokens == 1 && shape.product == WeightProduct::kPlain)
    return expands_vectors && density > 1.0 / 3 ? WeightKernel::kStrips : WeightKernel::kNone;

  // Rough cycles for each element of the matrix, as measured on a Zen 3. Panels must put a
  // transpose's values, or a gradient's, in order, and a gradient's sums must be folded.
  const PanelShape panels(shape.tokens, shape.dtype);
  const bool is_gradient = shape.product == WeightProduct::kGradient;
  const double each_panel = 0.58 * panels.vectors + (is_gradient ? 1.8 : 1);
  const double by_panels = density * (real(panels.count) * each_panel +
                                      (shape.product == WeightProduct::kPlain ? 0 : 3));
  const double dense_cost = 2 + 0.58 * real(shape.tokens);
  const double by_strips =
      0.25 + (expands_vectors ? 0 : 1.5 * density) + dense_cost / real(panels.lanes);
  return by_strips < by_panels ? WeightKernel::kStrips : WeightKernel::kPanels;
}

void CpuSparseBackend::weight_product(const WeightProductArgs& args) {
  args.kernel == WeightKernel::kPanels ? multiply_by_panels(args) : multiply_by_strips(args);
}

void CpuSparseBackend::weight_gradient(const WeightGradientArgs& args) {
  args.kernel == WeightKernel::kPanels ? sample_by_panels(args) : sample_by_strips(args);
}

}  // namespace lacuna::cpu
