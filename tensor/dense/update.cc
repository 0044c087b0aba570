#include "lacuna/tensor/dense/update.h"

namespace lacuna::dense {

UpdateArgs UpdateTarget::arguments(const Launch& launch, int64_t width) const {
  UpdateArgs args = {
      .rule = rule,
      .parameter = launch.write(parameter),
      .states = {},
      .gradient = {},
      .listed_rows = {},
      .listed = 0,
      .rows = parameter.numel() / width,
      .width = width,
      .all_rows = all_rows,
      .rounding_seed = is_half_type(parameter.dtype()) ? rounding_seed : 0,
      .is_training = omissions.defined() || parameter.storage()->is_trained(),
      .omissions = omissions.defined() ? launch.write(omissions).as<int64_t>() : nullptr};
  for (size_t s = 0; s < states.size(); ++s) args.states[s] = launch.write(states[s]);
  return args;
}

void update(const UpdateTarget& target, const RowGradient& gradient) {
  if (target.parameter.numel() == 0 || (gradient.values.numel() == 0 && !target.all_rows)) return;
  const int64_t width = gradient.rows.defined() ? product(gradient.values.sizes().slice(1)) : 1;
  const Launch launch("update", target.parameter.device());
  UpdateArgs args = target.arguments(launch, width);
  args.gradient = launch.read(gradient.values);
  args.listed_rows = launch.read(gradient.rows);
  args.listed = gradient.values.numel() / width;
  launch->update(args);
}

}  // namespace lacuna::dense
