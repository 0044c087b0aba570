#include "lacuna/train/inspect/profiler.h"

#include <algorithm>
#include <chrono>
#include <iomanip>
#include <map>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

#include "lacuna/tensor/runtime/internal/trace.h"
#include "lacuna/train/io/internal/file.h"

namespace lacuna {

Profiler::Profiler() : trace_(std::make_unique<Trace>()), tracing_(Trace::current, trace_.get()) {}

Profiler::~Profiler() = default;

std::vector<Profiler::Row> Profiler::rows() const {
  std::map<std::string_view, Row> by_name;
  for (const Trace::Span& span : trace_->spans) {
    Row& row = by_name.try_emplace(span.name, Row{span.name}).first->second;
    row.calls += !span.is_backward;
    row.launches += span.launches;
    row.waits += span.waits;
    (span.is_backward ? row.backward_ms : row.forward_ms) +=
        std::chrono::duration<double, std::milli>(span.duration).count();
  }
  std::vector<Row> all;
  all.reserve(by_name.size());
  for (auto& [name, row] : by_name) all.push_back(std::move(row));
  std::ranges::sort(all, {}, [](const Row& row) {
    return std::pair(-row.forward_ms - row.backward_ms, std::string_view(row.name));
  });
  return all;
}

std::string Profiler::table() const {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  const std::vector<Row> all = rows();
  const bool has_counts =
      std::ranges::any_of(all, [](const Row& row) { return row.launches + row.waits > 0; });
  text << "   calls  forward ms  backward ms" << (has_counts ? "  launches  waits" : "")
       << "  operation\n"
       << std::fixed << std::setprecision(3);
  for (const Row& row : all) {
    text << std::setw(8) << row.calls << std::setw(12) << row.forward_ms << std::setw(13)
         << row.backward_ms;
    if (has_counts) text << std::setw(10) << row.launches << std::setw(7) << row.waits;
    text << "  " << row.name << '\n';
  }
  return text.str();
}

void Profiler::export_chrome_trace(const std::string& path) const {
  using Microseconds = std::chrono::duration<double, std::micro>;
  nlohmann::json events = nlohmann::json::array();
  for (const Trace::Span& span : trace_->spans) {
    events.push_back({{"name", span.name},
                      {"cat", span.is_backward ? "backward" : "forward"},
                      {"ph", "X"},
                      {"pid", 0},
                      {"tid", span.is_backward ? 1 : 0},
                      {"ts", Microseconds(span.start - trace_->spans[0].start).count()},
                      {"dur", Microseconds(span.duration).count()}});
  }
  io::OutputFile file("export_chrome_trace", path);
  file.write(nlohmann::json{{"traceEvents", events}}.dump(
      -1, ' ', false, nlohmann::json::error_handler_t::replace));
  file.commit();
}

}  // namespace lacuna
