#include "lacuna/tensor/runtime/internal/trace.h"

#include <string>
#include <string_view>
#include <utility>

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
  try {
    for (const Stream stream : std::exchange(trace_->busy_streams, {})) stream.synchronize();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next call reports it
  }
  trace_->spans.back().duration = Trace::Clock::now() - trace_->spans.back().start;
  trace_->is_inside_span = false;
  trace_->lasting_name = {};
}

}  // namespace lacuna
