#include "lacuna/tensor/runtime/device.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <ostream>

#include "lacuna/tensor/runtime/error.h"

namespace lacuna {
namespace {

constexpr std::array<std::string_view, 3> kTypeNames = {"cpu", "cuda", "meta"};

Device parse(std::string_view name) {
  const size_t colon = name.find(':');
  const auto* known = std::ranges::find(kTypeNames, name.substr(0, colon));
  if (known == kTypeNames.end()) {
    fail("Device", '"', name, "\" is not a device; expected cpu, meta, cuda or cuda:N");
  }
  const auto type = static_cast<DeviceType>(known - kTypeNames.begin());
  if (colon == std::string_view::npos) return type;

  const std::string_view digits = name.substr(colon + 1);
  int64_t index = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), index);
  if (digits != std::to_string(index)) {
    fail("Device", '"', name, "\" needs one whole number after the colon, as in cuda:1");
  }
  return {type, index};
}

DeviceType parse_type(std::string_view name) {
  const DeviceType type = parse(name).type();
  if (name.contains(':')) {
    fail("Device", '"', name, "\" has an index already, and another was given");
  }
  return type;
}

}  // namespace

Device::Device(DeviceType type, int64_t index) : Device(type) {
  const int64_t last = type == kCUDA ? std::numeric_limits<int32_t>::max() : 0;
  if (index < 0 || index > last) {
    fail("Device", "index ", index, " is out of range [0, ", last, "] for ", type);
  }
  if (type == kCUDA) code_ = kFirstIndexed + static_cast<uint32_t>(index);
}

Device::Device(std::string_view name) : Device(parse(name)) {}

Device::Device(std::string_view type, int64_t index) : Device(parse_type(type), index) {}

std::string Device::str() const {
  std::string name(kTypeNames.at(static_cast<size_t>(type())));
  if (has_index()) name.append(":").append(std::to_string(index()));
  return name;
}

std::ostream& operator<<(std::ostream& out, DeviceType type) { return out << Device(type).str(); }

std::ostream& operator<<(std::ostream& out, Device device) { return out << device.str(); }

}  // namespace lacuna
