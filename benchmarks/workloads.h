#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "benchmarks/inputs.h"

namespace bench {

/// Does step number `i`, and returns a tensor by which the two sides can be compared.
using Step = std::function<Tensor(int i)>;

/// How a run differs from a workload's own sizes.
struct Variation {
  double batch = 1;   // a factor for a batch or a graph
  double widths = 1;  // for the widths of rows
  double rows = 1;    // for the rows of a table
  double uses = 1;    // for how often a step uses one table
  double skew = 3;    // the power of u in skewed ids; 1 is uniform
};

struct Setting {
  static int64_t times(int64_t size, double factor) {
    return std::llround(static_cast<double>(size) * factor);
  }
  int64_t scaled(int64_t size) const { return times(size, variation.batch); }
  int64_t wide(int64_t width) const { return times(width, variation.widths); }
  int64_t rows(int64_t count) const { return times(count, variation.rows); }

  Inputs& inputs;
  Variation variation;
  int steps;
};

struct Workload {
  std::string_view name;
  int steps;  // 1 for a step so long that it is timed once, and only when asked for by name
  Step (*prepare)(const Setting&);
};

std::span<const Workload> all_workloads();

}  // namespace bench
