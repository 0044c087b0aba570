#pragma once

/// \file
/// The instruction set that the CPU kernels use.

#include <cstdint>
#include <string_view>

namespace lacuna::cpu {

/// The instruction sets for which the vectorised kernels are compiled.
enum class Isa : uint8_t {
  kBaseline,  ///< SSE2 on x86-64, and NEON on aarch64.
  kAvx2,      ///< AVX2, on x86-64.
  kAvx512     ///< AVX-512, on x86-64.
};

/// Returns the instruction set in use: the widest one that this processor has and that the
/// environment variable LACUNA_MAX_ISA allows.
Isa active_isa();

/// Returns an instruction set's name as LACUNA_MAX_ISA takes it: "baseline", "avx2" or "avx512".
std::string_view name(Isa isa);

}  // namespace lacuna::cpu
