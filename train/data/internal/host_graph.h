#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "lacuna/autograd/tensor.h"
#include "lacuna/sparse/sparsity.h"
#include "lacuna/tensor/dense/dense_tensor.h"
#include "lacuna/tensor/kernels/memory.h"

namespace lacuna::data {

/// A sparse matrix of any layout and device, as CSR arrays that the host can read. Its pattern
/// keeps them, so only the first of these costs the entries.
class HostGraph {
 public:
  HostGraph(std::string_view op, const Tensor& graph);

  int64_t rows() const { return by_row_.size(0); }
  int64_t columns() const { return by_row_.size(1); }
  int64_t entries() const { return offsets_[rows()]; }

  int64_t start(int64_t row) const { return offsets_[row]; }
  int64_t degree(int64_t row) const { return offsets_[row + 1] - offsets_[row]; }
  int64_t column(int64_t entry) const { return columns_[entry]; }
  /// The entry at a position, or -1.
  int64_t find(int64_t row, int64_t column) const;

  void check_square() const;

  /// A checked copy of a vector of rows, as Long on the CPU.
  DenseTensor checked_rows(std::string_view what, const Tensor& nodes) const;
  /// One number for each of the graph's values, as a vector on the CPU in the order of these
  /// entries.
  DenseTensor by_entry(const Tensor& numbers) const;
  Tensor on_device(const DenseTensor& x) const;

  /// Some entries, row by row, with new columns. These are Long vectors on the CPU.
  struct Excerpt {
    DenseTensor offsets;
    DenseTensor entries;
    DenseTensor columns;  // distinct within a row, and in any order
    int64_t width;
  };
  struct Block {
    Tensor matrix;
    Tensor entries;  // in the graph's values
  };
  /// The CSR matrix that has the graph's values at those entries.
  Block block_of(const Excerpt& excerpt) const;

 private:
  std::string_view op_;
  Tensor graph_;
  Sparsity by_row_;
  DenseTensor order_;  // where each entry is among the values of a CSC matrix
  IndexInput offsets_;
  IndexInput columns_;
};

inline std::span<int64_t> longs_of(const DenseTensor& vector) {
  return {vector.data<int64_t>(), static_cast<size_t>(vector.numel())};
}

inline DenseTensor new_longs(IntArrayRef sizes) { return DenseTensor::empty(sizes, kLong, kCPU); }

}  // namespace lacuna::data
