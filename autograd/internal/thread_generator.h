#pragma once

#include "lacuna/autograd/generator.h"

namespace lacuna::internal {

/// What default_generator() returns on this thread, if not the one that all threads share.
inline constinit thread_local const Generator* thread_generator = nullptr;

}  // namespace lacuna::internal
