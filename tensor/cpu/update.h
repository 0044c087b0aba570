#pragma once

#include "lacuna/tensor/kernels/arguments.h"

namespace lacuna::cpu {

/// Updates the listed rows from `begin` to `end` on the calling thread. `gradient` has their
/// gradients alone, and takes the place of that in `args`.
void update_listed_rows(const UpdateArgs& args, RowStep step, int64_t begin, int64_t end,
                        Input gradient);

}  // namespace lacuna::cpu
