#include "lacuna/tensor/runtime/cuda/control_words.h"

#include <array>

#include "lacuna/tensor/runtime/cuda/driver.h"
#include "lacuna/tensor/runtime/cuda_devices.h"
#include "lacuna/tensor/runtime/device_guard.h"
#include "lacuna/tensor/support/lazy.h"

namespace lacuna::cuda {
namespace {

struct ControlWords {
  uint32_t tickets[Stream::kPoolSize + 1][kTicketCounters];
  uint32_t error;
};

const Lazy<ControlWords*>& slot_of(int device) {
  static auto* const slots = new std::array<Lazy<ControlWords*>, kMostDevices>;
  return slots->at(device);
}

ControlWords* current_words() {
  return slot_of(current_device()).get([] {
    std::byte* block = driver().allocate_lasting(sizeof(ControlWords));
    driver().clear(block, sizeof(ControlWords));
    return reinterpret_cast<ControlWords*>(block);
  });
}

}  // namespace

uint32_t* error_word() { return &current_words()->error; }

uint32_t* ticket_counters() { return current_words()->tickets[current_stream(kCUDA).id()]; }

void for_each_controlled_device(const std::function<void()>& work) {
  for (int device = 0; device < device_count(); ++device) {
    if (!slot_of(device).peek()) continue;
    const DeviceGuard guard(Device(kCUDA, device));
    work();
  }
}

}  // namespace lacuna::cuda
