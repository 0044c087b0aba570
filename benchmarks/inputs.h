#pragma once

#include <cmath>
#include <functional>
#include <ostream>
#include <random>
#include <type_traits>
#include <vector>

#include "benchmarks/side.h"

namespace bench {

/// Makes the same inputs for both sides, on a device.
class Inputs {
 public:
  /// For the peers in Python, each tensor is also written to `copy`: a line with its NumPy dtype
  /// and its sizes, and then its bytes.
  explicit Inputs(fw::Device device, double skew = 3, std::ostream* copy = nullptr)
      : device_(device), skew_(skew), copy_(copy) {}

  /// Uniform in (-bound, bound).
  Tensor reals(fw::IntArrayRef sizes, double bound = 1) {
    return make<float>(sizes, fw::kFloat, uniform_within(bound));
  }

  /// It is filled a slab at a time, so that no pointer to its memory is ever taken.
  Tensor parameter(fw::IntArrayRef sizes, double bound) {
    constexpr int64_t kSlab = 1 << 16;
    const Tensor made = fw::empty(sizes, fw::TensorOptions(fw::kFloat).device(device_));
    write_header<float>(sizes);
    for (const Tensor& slab : made.view({-1}).split(kSlab))
      slab.copy_(fill<float>(slab.numel(), fw::kFloat, uniform_within(bound)));
    return made.requires_grad_();
  }

  /// A dense matrix of square blocks. A block is zero with the probability `zeros`, and otherwise
  /// uniform in (-1, 1).
  Tensor pruned_matrix(int64_t rows, int64_t columns, double zeros, int64_t block) {
    std::vector<double> draws(columns);  // for the current row of blocks
    return make<float>({rows, columns}, fw::kFloat, [&](int64_t i) {
      const int64_t column = i % columns;
      if (i / columns % block == 0 && column % block == 0) draws[column / block] = uniform();
      return draws[column / block] < zeros ? 0 : 2 * uniform() - 1;
    });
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

  std::function<double(int64_t)> uniform_within(double bound) {
    return [this, bound](int64_t) { return bound * (2 * uniform() - 1); };
  }

  template <class T, class Element>
  Tensor make(fw::IntArrayRef sizes, fw::ScalarType dtype, const Element& element) {
    write_header<T>(sizes);
    return fill<T>(sizes, dtype, element).to(device_);
  }

  template <class T>
  void write_header(fw::IntArrayRef sizes) {
    if (copy_ == nullptr) return;
    *copy_ << (std::is_same_v<T, float> ? "float32" : "int64");
    for (const int64_t size : sizes) *copy_ << ' ' << size;
    *copy_ << '\n';
  }

  template <class T, class Element>
  Tensor fill(fw::IntArrayRef sizes, fw::ScalarType dtype, const Element& element) {
    Tensor host = fw::empty(sizes, fw::TensorOptions(dtype).device(fw::kCPU));
    T* data = host.data_ptr<T>();
    for (int64_t i = 0, count = host.numel(); i < count; ++i) data[i] = static_cast<T>(element(i));
    if (copy_ != nullptr)
      copy_->write(static_cast<const char*>(host.data_ptr()), host.numel() * int64_t{sizeof(T)});
    return host;
  }

  fw::Device device_;
  double skew_;
  std::ostream* copy_;
  std::mt19937_64 engine_;
};

}  // namespace bench
