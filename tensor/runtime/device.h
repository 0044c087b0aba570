#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>

namespace lacuna {

enum class DeviceType : uint8_t { kCPU, kCUDA, kMeta };
using enum DeviceType;

/// Where a tensor lives: "cpu", "cuda", "cuda:1" or "meta" (shapes without data).
///
/// "cuda" has no index: it means the current CUDA device at the time of use, and differs from
/// "cuda:0". There is one CPU and one meta device, so "cpu:0" is "cpu".
class Device {
 public:
  constexpr Device(DeviceType type = kCPU) : code_(static_cast<uint32_t>(type)) {}
  Device(DeviceType type, int64_t index);
  Device(std::string_view name);
  Device(const std::string& name) : Device(std::string_view(name)) {}
  Device(const char* name) : Device(std::string_view(name ? name : "")) {}
  Device(std::string_view type, int64_t index);

  constexpr DeviceType type() const { return has_index() ? kCUDA : static_cast<DeviceType>(code_); }
  /// The index, or -1 if there is none.
  constexpr int index() const { return has_index() ? static_cast<int>(code_ - kFirstIndexed) : -1; }
  constexpr bool has_index() const { return code_ >= kFirstIndexed; }
  constexpr bool is_cpu() const { return *this == kCPU; }
  constexpr bool is_cuda() const { return type() == kCUDA; }
  constexpr bool is_meta() const { return *this == kMeta; }
  std::string str() const;

  friend constexpr bool operator==(const Device&, const Device&) = default;

 private:
  static constexpr uint32_t kFirstIndexed = 3;

  // A type, or a CUDA index from kFirstIndexed on. One word, since a processor stalls when it
  // copies whole what was just written in parts.
  uint32_t code_;
};

std::ostream& operator<<(std::ostream& out, DeviceType type);
std::ostream& operator<<(std::ostream& out, Device device);

}  // namespace lacuna

template <>
struct std::hash<lacuna::Device> {
  size_t operator()(lacuna::Device device) const noexcept {
    return static_cast<size_t>(device.index() + 1LL) << 8 | static_cast<size_t>(device.type());
  }
};
