#pragma once

#include "lacuna/tensor/cpu/convert.h"
#include "lacuna/tensor/kernels/arguments.h"

namespace lacuna::cpu {

/// Where a rectangle starts in each loop of an elementwise operation, and its extent in the inner
/// two.
struct Region {
  int64_t offset(const int64_t* strides, int rank) const {
    int64_t total = start[0] * strides[0] + start[1] * strides[1];
    for (int d = 2; d < rank; ++d) total += start[d] * strides[d];
    return total;
  }

  int64_t start[MapArgs::kMaxRank];
  int64_t rows;
  int64_t columns;
};

/// Computes one rectangle in T, on the calling thread, and puts it at `out` instead of in the
/// operation's own result.
template <class T>
void map_rectangle(const MapArgs& args, const Region& place, Output out, Steps out_steps);

}  // namespace lacuna::cpu
