#include "lacuna/tensor/cpu/isa.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "lacuna/tensor/error.h"

namespace lacuna::cpu {
namespace {

constexpr std::array<std::string_view, 3> kNames = {"baseline", "avx2", "avx512"};

Isa widest_supported() {
#ifdef LACUNA_WIDE_ISAS
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi2")) {
    return Isa::kBaseline;
  }
  const bool has_avx512 = __builtin_cpu_supports("avx512vl") &&
                          __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
  return has_avx512 ? Isa::kAvx512 : Isa::kAvx2;
#else
  return Isa::kBaseline;
#endif
}

Isa widest_allowed() {
  const char* cap = std::getenv("LACUNA_MAX_ISA");
  if (!cap || *cap == '\0') return Isa::kAvx512;
  const auto* known = std::ranges::find(kNames, cap);
  if (known == kNames.end()) {
    fail("LACUNA_MAX_ISA", '"', cap, "\" is not one of baseline, avx2 and avx512");
  }
  return static_cast<Isa>(known - kNames.begin());
}

}  // namespace

Isa active_isa() {
  static const Isa isa = std::min(widest_supported(), widest_allowed());
  return isa;
}

std::string_view name(Isa isa) { return kNames.at(static_cast<size_t>(isa)); }

}  // namespace lacuna::cpu
