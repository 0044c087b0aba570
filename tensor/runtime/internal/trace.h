#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "lacuna/tensor/runtime/stream.h"
#include "lacuna/tensor/support/scoped.h"

namespace lacuna {

/// The times of one thread's operations.
struct Trace {
  using Clock = std::chrono::steady_clock;

  struct Span {
    std::string name;
    bool is_backward;
    Clock::time_point start;
    Clock::duration duration = {};
    int64_t launches = 0;
    int64_t waits = 0;
  };

  static inline constinit thread_local Trace* current = nullptr;

  std::vector<Span> spans;
  bool is_inside_span = false;
  std::string_view lasting_name;  // of the open span, if its text outlives the graph
  std::vector<Stream> busy_streams;
};

/// Times an operation for its scope, if this thread has a trace and no operation is being timed
/// already.
class Traced : Scoped {
 public:
  enum class Kind : uint8_t { kForward, kForwardWithTemporaryName, kBackward };

  explicit Traced(std::string_view name, Kind kind = Kind::kForward) {
    if (Trace::current) [[unlikely]]
      open(name, kind);
  }
  ~Traced() {
    if (trace_) [[unlikely]]
      close();
  }

  /// Makes the operation's time include the work that it queues on a device.
  static void include(Device device) {
    if (Trace::current && device.is_cuda()) [[unlikely]]
      Trace::current->busy_streams.push_back(current_stream(device));
  }

  /// Count a kernel or a library call on a device, and a wait of the host for one.
  static void count_launch() { count(&Trace::Span::launches); }
  static void count_wait() { count(&Trace::Span::waits); }

 private:
  static void count(int64_t Trace::Span::* counter) {
    if (Trace::current && Trace::current->is_inside_span) ++(Trace::current->spans.back().*counter);
  }

  void open(std::string_view name, Kind kind);
  void close() noexcept;

  Trace* trace_ = nullptr;
};

}  // namespace lacuna
