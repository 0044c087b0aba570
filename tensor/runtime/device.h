#pragma once

/// \file
/// The devices on which tensors live.

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>

namespace lacuna {

/// The kinds of device.
enum class DeviceType : uint8_t {
  kCPU,   ///< The host's processors and memory.
  kCUDA,  ///< An NVIDIA GPU.
  kMeta   ///< A device whose tensors have shapes but no data.
};
using enum DeviceType;

/// Where a tensor lives: "cpu", "cuda", "cuda:1" or "meta" (shapes without data).
///
/// "cuda" has no index: it means the current CUDA device at the time of use, and differs from
/// "cuda:0". There is one CPU and one meta device, so "cpu:0" is "cpu".
class Device {
 public:
  /// Makes a device of the given type, without an index.
  constexpr Device(DeviceType type = kCPU) : code_(static_cast<uint32_t>(type)) {}
  /// Makes the device with the given type and index. Only CUDA has indices above 0.
  Device(DeviceType type, int64_t index);
  /// Parses a name such as "cpu" or "cuda:1", and throws if it is not valid.
  Device(std::string_view name);
  /// Parses a device's name from a string.
  Device(const std::string& name) : Device(std::string_view(name)) {}
  /// Parses a device's name from a C string.
  Device(const char* name) : Device(std::string_view(name ? name : "")) {}
  /// Makes a device from the name of its type, such as "cuda", and an index.
  Device(std::string_view type, int64_t index);

  /// Returns the kind of device.
  constexpr DeviceType type() const { return has_index() ? kCUDA : static_cast<DeviceType>(code_); }
  /// Returns the device's index, or -1 if it has none.
  constexpr int index() const { return has_index() ? static_cast<int>(code_ - kFirstIndexed) : -1; }
  /// Whether this is one particular CUDA device, such as "cuda:0".
  constexpr bool has_index() const { return code_ >= kFirstIndexed; }
  /// Whether this is the CPU.
  constexpr bool is_cpu() const { return *this == kCPU; }
  /// Whether this is a CUDA device.
  constexpr bool is_cuda() const { return type() == kCUDA; }
  /// Whether this is the meta device.
  constexpr bool is_meta() const { return *this == kMeta; }
  /// Returns the device's name, such as "cuda:1".
  std::string str() const;

  /// Whether two devices have the same type and index.
  friend constexpr bool operator==(const Device&, const Device&) = default;

 private:
  static constexpr uint32_t kFirstIndexed = 3;

  // A DeviceType, or kFirstIndexed plus a CUDA index. It is one word because copying two fields
  // that were just written separately stalls store-to-load forwarding.
  uint32_t code_;
};

/// Prints the name of a device type.
std::ostream& operator<<(std::ostream& out, DeviceType type);
/// Prints the name of a device.
std::ostream& operator<<(std::ostream& out, Device device);

}  // namespace lacuna

/// Hashes a device, so that it can be the key of an unordered container.
template <>
struct std::hash<lacuna::Device> {
  /// Returns the hash of a device.
  size_t operator()(lacuna::Device device) const noexcept {
    return static_cast<size_t>(device.index() + 1LL) << 8 | static_cast<size_t>(device.type());
  }
};
