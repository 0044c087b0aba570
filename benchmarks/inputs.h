#pragma once

#include <cmath>
#include <random>
#include <vector>

#include "benchmarks/side.h"

namespace bench {

/// Makes the same inputs for both sides, on a device.
class Inputs {
 public:
  explicit Inputs(fw::Device device, double skew = 3) : device_(device), skew_(skew) {}

  /// Uniform in (-bound, bound).
  Tensor reals(fw::IntArrayRef sizes, double bound = 1) {
    return make<float>(sizes, fw::kFloat, [&](int64_t) { return bound * (2 * uniform() - 1); });
  }

  Tensor parameter(fw::IntArrayRef sizes, double bound) {
    return reals(sizes, bound).requires_grad_();
  }

  /// Ids below `bound`, of which a few, spread over the range, are far more common than the rest.
  Tensor skewed_ids(int64_t count, int64_t bound) {
    return make<int64_t>(count, fw::kLong, [&](int64_t) {
      return static_cast<int64_t>(static_cast<double>(bound) * std::pow(uniform(), skew_)) *
             2654435761 % bound;
    });
  }

  Tensor uniform_ids(int64_t count, int64_t bound) {
    return make<int64_t>(count, fw::kLong, [&](int64_t) { return engine_() % bound; });
  }

  Tensor multiples(int64_t count, int64_t step) {
    return make<int64_t>(count, fw::kLong, [&](int64_t i) { return i * step; });
  }

  /// The places of entries in a square matrix: the rows, and then the columns.
  Tensor skewed_entries(int64_t count, int64_t size) {
    return skewed_ids(2 * count, size).view({2, count});
  }

  Tensor graph(int64_t nodes, int64_t edges) {
    const Tensor entries = skewed_entries(edges, nodes);
    return build_csr(entries, reals(edges, 0.05), nodes);
  }

 private:
  double uniform() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }

  template <class T, class Element>
  Tensor make(fw::IntArrayRef sizes, fw::ScalarType dtype, const Element& element) {
    const Tensor host = fw::empty(sizes, dtype);
    T* data = host.data_ptr<T>();
    for (int64_t i = 0, count = host.numel(); i < count; ++i) data[i] = static_cast<T>(element(i));
    return host.to(device_);
  }

  fw::Device device_;
  double skew_;
  std::mt19937_64 engine_;
};

}  // namespace bench
