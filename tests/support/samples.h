#pragma once

#include <array>
#include <string>

#include <gtest/gtest.h>

#include "lacuna/lacuna.h"

namespace lacuna {

inline constexpr std::array kAllDTypes = {kBool, kByte, kChar,     kShort, kInt,
                                          kLong, kHalf, kBFloat16, kFloat, kDouble};
inline constexpr std::array kSparseLayouts = {kSparse, kSparseCsr, kSparseCsc};

Tensor in_layout(const Tensor& x, Layout layout);

/// A Double tensor of nested braces, as a leaf that requires a gradient. Zeros are left unstored.
Tensor leaf(const TensorData& data, Layout layout = kStrided);

/// A matrix of about `entries` normal numbers, most of them in a few rows and columns.
Tensor skewed_matrix(int64_t rows, int64_t columns, int64_t entries, DType dtype = kDouble);

/// The Double Laplacian of a grid with these sides, whose edge is held at zero, as CSR.
Tensor poisson_matrix(IntArrayRef sides);

/// The same elements in memory that is neither contiguous nor aligned.
Tensor scattered(const Tensor& x);

/// Names a test after its parameter, as that is printed.
struct AsPrinted {
  template <class Parameter>
  std::string operator()(const testing::TestParamInfo<Parameter>& info) const {
    return testing::PrintToString(info.param);
  }
};

}  // namespace lacuna
