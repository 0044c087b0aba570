#pragma once

#include <functional>
#include <string>
#include <utility>

#include <benchmark/benchmark.h>

namespace bench {

/// Registers a case with Google Benchmark. `prepare` makes the inputs, and returns what is to be
/// timed.
inline void add(const std::string& name, const std::function<std::function<void()>()>& prepare) {
  benchmark::RegisterBenchmark(name, [prepare](benchmark::State& state) {
    try {
      // The library calls this several times in a row, so the latest inputs are kept.
      static std::pair<std::string, std::function<void()>> latest;
      if (latest.first != state.name()) {
        latest = {};
        latest = {state.name(), prepare()};
        latest.second();
      }
      while (state.KeepRunning()) latest.second();
    } catch (const std::exception&) {
      state.SkipWithError("it throws");
    }
  });
}

}  // namespace bench
