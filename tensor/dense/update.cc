#include "lacuna/tensor/dense/update.h"

#include "lacuna/tensor/dense/launch.h"

namespace lacuna::dense {

void update(const UpdateRule& rule, const DenseTensor& parameter,
            std::span<const DenseTensor> states, const RowGradient& gradient, bool all_rows,
            uint32_t rounding_seed) {
  if (parameter.numel() == 0 || (gradient.values.numel() == 0 && !all_rows)) return;
  const bool whole = !gradient.rows.defined();
  const int64_t width = whole ? 1 : product(gradient.values.sizes().slice(1));
  const Launch launch("update", parameter.device());
  UpdateArgs args = {.rule = rule,
                     .parameter = launch.write(parameter),
                     .states = {},
                     .gradient = launch.read(gradient.values),
                     .listed_rows = launch.read(gradient.rows),
                     .listed = gradient.values.numel() / width,
                     .rows = parameter.numel() / width,
                     .width = width,
                     .all_rows = all_rows,
                     .rounding_seed = is_half_type(parameter.dtype()) ? rounding_seed : 0};
  for (size_t s = 0; s < states.size(); ++s) args.states[s] = launch.write(states[s]);
  launch->update(args);
}

}  // namespace lacuna::dense
