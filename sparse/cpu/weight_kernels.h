#pragma once

// The two kernels for products with a sparse weight.

#include "lacuna/sparse/kernels/weights.h"

namespace lacuna::cpu {

/// How tokens are cut into panels.
struct PanelShape {
  PanelShape(int64_t tokens, DType dtype);

  int64_t lanes;  // of a vector
  int vectors;
  int64_t width;  // in tokens
  int64_t count;
};

void multiply_by_panels(const WeightProductArgs& args);
void sample_by_panels(const WeightGradientArgs& args);

void multiply_by_strips(const WeightProductArgs& args);
void sample_by_strips(const WeightGradientArgs& args);

}  // namespace lacuna::cpu
