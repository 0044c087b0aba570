#pragma once

#include <cstdint>
#include <string_view>

namespace lacuna::cpu {

/// The instruction sets for which the vector loops are compiled. The baseline is SSE2 on x86-64,
/// and NEON on aarch64.
enum class Isa : uint8_t { kBaseline, kAvx2, kAvx512 };

/// The widest one that this processor has and the environment variable LACUNA_MAX_ISA allows.
Isa active_isa();

/// "baseline", "avx2" or "avx512": the values that LACUNA_MAX_ISA takes.
std::string_view name(Isa isa);

}  // namespace lacuna::cpu
