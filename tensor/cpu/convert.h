#pragma once

#include <cstdint>

#include "lacuna/tensor/kernels/memory.h"

namespace lacuna::cpu {

struct Steps {
  int64_t row;
  int64_t column;
};

/// Copies a rectangle between any two dtypes and any strides, on the calling thread.
void convert_tile(Output out, Steps out_steps, Input in, Steps in_steps, int64_t rows,
                  int64_t columns);

inline void convert_run(Output out, Input in, int64_t count) {
  convert_tile(out, {0, 1}, in, {0, 1}, 1, count);
}

}  // namespace lacuna::cpu
