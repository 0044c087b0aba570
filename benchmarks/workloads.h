#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "benchmarks/inputs.h"

namespace bench {

/// Does step number `i`, and returns a tensor by which the two sides can be compared.
using Step = std::function<Tensor(int i)>;

struct Setting {
  /// A batch's or a graph's size.
  int64_t scaled(int64_t size) const { return std::llround(static_cast<double>(size) * scale); }

  Inputs& inputs;
  double scale;
  int steps;
};

struct Workload {
  std::string_view name;
  int steps;
  Step (*prepare)(const Setting&);
};

std::span<const Workload> all_workloads();

}  // namespace bench
