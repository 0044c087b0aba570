#include <cstdlib>

#include <gtest/gtest.h>

#include "lacuna/lacuna.h"

namespace {

// Starts each test from the same seed, or skips it if this run asks for what the machine lacks.
class Preparation : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo& /*test*/) override {
    lacuna::manual_seed(0);
    const char* isa = std::getenv("LACUNA_MAX_ISA");
    if (isa && lacuna::cpu::name(lacuna::cpu::active_isa()) != isa) {
      GTEST_SKIP() << "this processor or build has no " << isa;
    }
  }
};

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  testing::UnitTest::GetInstance()->listeners().Append(new Preparation);
  return RUN_ALL_TESTS();
}
