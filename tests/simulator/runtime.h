#pragma once

#include <array>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "lacuna/tensor/cuda/dense_driver.h"
#include "lacuna/tensor/runtime/cuda/driver.h"
#include "tests/simulator/device_memory.h"
#include "tests/simulator/simulator.h"
#include "tests/simulator/timeline.h"

namespace lacuna::simulator {

inline bool is_aligned(const void* data) { return reinterpret_cast<uintptr_t>(data) % 16 == 0; }

/// The CUDA runtime, cuBLAS and CUB.
class Runtime final : public cuda::Driver, public cuda::DenseDriver {
 public:
  static Runtime& instance();

  int device_count() override;
  std::string_view why_no_device() override { return {}; }
  int current_device() override;
  void set_device(int index) override;
  bool has_context(int index) override;
  void synchronize_device() override;

  NativeStream create_stream() override;
  void synchronize(NativeStream stream) override;

  NativeEvent create_event() override;
  void destroy(NativeEvent event) noexcept override;
  void record(NativeEvent event, NativeStream stream) override;
  void wait(NativeStream stream, NativeEvent event) override;
  bool is_reached(NativeEvent event) override;
  void synchronize(NativeEvent event) override;

  std::byte* allocate(int64_t bytes, NativeStream stream) override;
  void free(std::byte* block, NativeStream stream) override;
  MemoryStats pool_stats() override;
  void trim_pool() override;
  std::byte* allocate_lasting(int64_t bytes) override;
  std::byte* allocate_pinned(int64_t bytes) override;
  void clear(std::byte* block, int64_t bytes) override;
  void copy(cuda::Address to, cuda::Address from, int64_t bytes, NativeStream stream) override;

  void launch(const cuda::Kernel& kernel, NativeStream stream) override;
  void gemm(const cuda::BlasProduct& product, NativeStream stream) override;
  void sort_pairs(const cuda::PairSort& sort, NativeStream stream) override;
  void inclusive_sum(int64_t* numbers, int64_t count, NativeStream stream) override;
  void list_flagged(const bool* flags, int64_t count, Output out, NativeStream stream) override;

  void observe(const std::byte* block, Access access, NativeStream stream) override;

  /// Queues work that may touch the memory of the stream's device, and of no other.
  void enqueue(NativeStream stream, std::function<void()> work);

  /// The same for a kernel or a call of a library, which is counted.
  void launch(NativeStream stream, std::function<void()> work);

  void require(bool holds, std::string_view violation);
  std::vector<std::string> take_violations();
  Counts counts();
  void count_plan();

 private:
  Runtime();

  /// Counts a call, and keeps other threads out until it ends.
  std::unique_lock<std::recursive_mutex> enter();
  Timeline& timeline(NativeStream stream);
  void touch(cuda::Address place, Access access, Timeline& stream);
  void unlock_only(int device, int other = -1);
  void run(Timeline& stream, int64_t tick);

  std::recursive_mutex mutex_;
  std::deque<Timeline> timelines_;  // first each device's default stream
  std::array<DeviceMemory, kDevices> memories_;
  std::array<MemoryStats, kDevices> pools_;
  std::array<bool, kDevices> contexts_ = {};
  std::deque<std::vector<std::byte>> pinned_;
  Clock host_;
  Counts counts_;
  std::vector<std::string> violations_;
};

}  // namespace lacuna::simulator
