#pragma once

namespace lacuna {

/// Sets how many threads CPU kernels may use, the caller's included. Results do not depend on it.
void set_num_threads(int count);

/// By default, the number of processors that this process may run on, or its control group's quota
/// if that is less.
int get_num_threads();

}  // namespace lacuna
