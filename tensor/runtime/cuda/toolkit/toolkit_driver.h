#pragma once

#include "lacuna/tensor/runtime/cuda/driver.h"

namespace lacuna::cuda {

/// The CUDA runtime itself.
class ToolkitDriver final : public Driver {
 public:
  int device_count() override;
  std::string_view why_no_device() override;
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
  void copy(Address to, Address from, int64_t bytes, NativeStream stream) override;
};

}  // namespace lacuna::cuda
