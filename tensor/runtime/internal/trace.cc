#include "lacuna/tensor/runtime/internal/trace.h"

#include <string>
#include <string_view>
#include <utility>

#include "lacuna/tensor/runtime/cuda/driver.h"

namespace lacuna {

void Traced::open(std::string_view name, Kind kind) {
  Trace& trace = *Trace::current;
  if (trace.is_inside_span) return;
  trace.spans.push_back({std::string(name), kind == Kind::kBackward, Trace::Clock::now()});
  trace.is_inside_span = true;
  if (kind == Kind::kForward) trace.lasting_name = name;
  trace_ = &trace;
}

void Traced::close() noexcept {
  for (const Stream stream : std::exchange(trace_->busy_streams, {})) cuda::drain(stream);
  trace_->spans.back().duration = Trace::Clock::now() - trace_->spans.back().start;
  trace_->is_inside_span = false;
  trace_->lasting_name = {};
}

}  // namespace lacuna
