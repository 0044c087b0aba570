#pragma once

// Kernels on a [rows, classes] matrix of Float or Double, and an index vector of each row's label,
// in which -1 is ignored.

#include <string_view>

#include "lacuna/tensor/dense/dense_tensor.h"

namespace lacuna::dense {

/// Returns [3, rows]: the terms, shares and slopes of fn::PickLabel. The weights may be undefined.
DenseTensor pick_labels(std::string_view op, const DenseTensor& log_probabilities,
                        const DenseTensor& labels, const DenseTensor& weights);

/// Returns a tensor of zeros, whose last dimension is the classes, with each value at its label.
DenseTensor spread_labels(std::string_view op, const DenseTensor& values, const DenseTensor& labels,
                          IntArrayRef sizes, const DenseTensor& gradient = {},
                          const DenseTensor& total = {});

}  // namespace lacuna::dense
