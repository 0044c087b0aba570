// LACUNA_TEST_DEVICE, "simulated" or "cuda", runs the same tests with that as the default device.

#include <cstdlib>
#include <iostream>
#include <optional>
#include <string_view>

#include <gtest/gtest.h>

#include "lacuna/lacuna.h"
#include "tests/simulator/simulator.h"

namespace {

namespace lc = lacuna;

std::string_view setting(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

// Starts each test from the same seed, or skips it if this run asks for what the machine lacks.
class Preparation : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo& /*test*/) override {
    lc::manual_seed(0);
    const std::string_view isa = setting("LACUNA_MAX_ISA");
    if (!isa.empty() && lc::cpu::name(lc::cpu::active_isa()) != isa) {
      GTEST_SKIP() << "this processor or build has no " << isa;
    }
    if (setting("LACUNA_TEST_DEVICE") == "cuda" && !lc::cuda::is_available()) {
      GTEST_SKIP() << "this machine or build has no CUDA device";
    }
  }

  void OnTestEnd(const testing::TestInfo& /*test*/) override {
    if (!lc::simulator::is_installed()) return;
    for (const std::string& violation : lc::simulator::take_violations())
      ADD_FAILURE() << violation;
  }
};

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  testing::UnitTest::GetInstance()->listeners().Append(new Preparation);

  const std::string_view device = setting("LACUNA_TEST_DEVICE");
  if (device == "simulated") lc::simulator::install();
  if (!setting("LACUNA_REQUIRE_GPU").empty() && !lc::cuda::is_available()) {
    std::cerr << "LACUNA_REQUIRE_GPU is set, and there is no GPU\n";
    return 1;
  }

  // Tensors go to the last device while the first is current, so that a missing guard shows.
  std::optional<lc::DefaultDeviceGuard> where;
  if (!device.empty() && lc::cuda::is_available()) {
    where.emplace(lc::Device(lc::kCUDA, lc::cuda::device_count() - 1));
  }
  return RUN_ALL_TESTS();
}
