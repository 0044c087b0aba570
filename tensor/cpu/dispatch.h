#pragma once

#include <concepts>

#include "lacuna/tensor/runtime/isa.h"

namespace lacuna::cpu {

/// Calls `call.operator()<I>()` for the instruction set I in which loops over T are to run.
/// Most loops over integers are built only for the baseline.
template <class T = float, class Call>
void dispatch(const Call& call) {
#ifdef LACUNA_WIDE_ISAS
  if constexpr (std::floating_point<T>) {
    const Isa isa = active_isa();
    if (isa == Isa::kAvx512) return call.template operator()<Isa::kAvx512>();
    if (isa == Isa::kAvx2) return call.template operator()<Isa::kAvx2>();
  }
#endif
  call.template operator()<Isa::kBaseline>();
}

}  // namespace lacuna::cpu
