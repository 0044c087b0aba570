#pragma once

/// \file
/// The number of threads that CPU kernels use.

namespace lacuna {

/// Sets how many threads CPU kernels may use, the caller's included. Results do not depend on it.
void set_num_threads(int count);

/// Returns how many threads CPU kernels may use. The default is the number of processors that this
/// process may run on, or its control group's quota if that is less.
int get_num_threads();

}  // namespace lacuna
