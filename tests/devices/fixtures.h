#pragma once

#include <gtest/gtest.h>

#include "lacuna/lacuna.h"
#include "tests/simulator/simulator.h"

namespace lacuna {

/// Tests for simulated or real CUDA devices. Their default device is the CPU.
class OnCuda : public testing::Test {
 protected:
  void SetUp() override {
    if (!cuda::is_available()) GTEST_SKIP() << "this machine or build has no CUDA device";
  }

  /// Three different devices, as far as there are that many.
  static Device gpu(int number) { return {kCUDA, number % cuda::device_count()}; }

 private:
  DefaultDeviceGuard on_host_{kCPU};
};

/// Tests that need three devices, or what only the simulator can tell.
class Simulated : public OnCuda {
 protected:
  void SetUp() override {
    if (!simulator::is_installed()) GTEST_SKIP() << "this is for the run on simulated devices";
  }
};

}  // namespace lacuna
