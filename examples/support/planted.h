#pragma once

#include <cstdint>

#include "lacuna/lacuna.h"

namespace examples {

/// A random sparse matrix of ones with structure to be learned. Row or column i belongs to
/// community i % communities, and each row's links go to its own with the given probability.
struct PlantedLinks {
  int64_t rows;
  int64_t columns;  // a multiple of `communities`
  int64_t communities;
  int64_t links_per_row;
  double loyalty;

  lacuna::Tensor draw() const {
    namespace lc = lacuna;
    const int64_t count = rows * links_per_row;
    const lc::Tensor row = lc::arange(rows).expand({links_per_row, rows}).flatten();
    const lc::Tensor home = row - (row / communities).to(lc::kLong) * communities;
    const lc::Tensor community =
        lc::where(lc::rand(count) < loyalty, home, lc::randint(communities, count));
    const lc::Tensor column = lc::randint(columns / communities, count) * communities + community;
    return lc::ones_like(
        lc::sparse_coo_tensor(lc::stack({row, column}), lc::ones(count), {rows, columns}));
  }
};

}  // namespace examples
