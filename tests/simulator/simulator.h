#pragma once

// Simulated CUDA devices, below the calls that Lacuna makes of the toolkit. All of the CUDA back
// end above those calls runs on them, the bodies of its kernels included.

#include <cstdint>
#include <string>
#include <vector>

namespace lacuna::simulator {

inline constexpr int kDevices = 3;

/// Puts simulated devices in the place of CUDA's. It must come before any other use of CUDA.
void install();
bool is_installed();

/// Finishes all queued work, and returns the rules that were broken since the last call: a stream
/// or an event of another device than the current one, a missing wait, an early free, a write past
/// the end of a block, a barrier or a shuffle that some threads miss, or arguments that one of
/// NVIDIA's libraries would refuse or get wrong.
///
/// Touching a device's memory from the host, or from another device's kernel, is a crash.
std::vector<std::string> take_violations();

/// Running totals.
struct Counts {
  int64_t calls = 0;
  int64_t launches = 0;  // kernels, copies and calls of libraries
  int64_t sorts = 0;
  int64_t host_waits = 0;
  int64_t bytes_to_host = 0;

  int64_t contexts = 0;
  int64_t plans = 0;
};
Counts counts();

}  // namespace lacuna::simulator
