#include "lacuna/tensor/runtime/isa.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "lacuna/tensor/runtime/error.h"

namespace lacuna::cpu {
namespace {

constexpr std::array<std::string_view, 3> kNames = {"baseline", "avx2", "avx512"};

Isa widest_supported() {
#ifdef LACUNA_WIDE_ISAS
  __builtin_cpu_init();
  // Exactly the levels that tools/rules.bzl compiles for, F16C and all.
  if (__builtin_cpu_supports("x86-64-v4")) return Isa::kAvx512;
  return __builtin_cpu_supports("x86-64-v3") ? Isa::kAvx2 : Isa::kBaseline;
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

std::string_view name(Isa isa) { return kNames.at(std::to_underlying(isa)); }

}  // namespace lacuna::cpu
