#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "lacuna/lacuna.h"

namespace examples {

/// A random sparse matrix of ones with structure to be learned. Row or column i belongs to
/// community i % communities, and each row's links go to its own with the given probability.
struct PlantedLinks {
  int64_t rows;
  int64_t columns;
  int64_t communities;
  int64_t links_per_row;
  double loyalty;

  /// It is drawn in bands of rows, so that a large one needs little more memory than its own.
  lacuna::Tensor draw() const {
    const int64_t height = communities << 15;
    std::vector<lacuna::Tensor> bands;
    for (int64_t first = 0; first < rows; first += height)
      bands.push_back(draw_band(std::min(height, rows - first)));
    return lacuna::cat(bands);
  }

  lacuna::Tensor draw_band(int64_t height) const {
    namespace lc = lacuna;
    const int64_t count = height * links_per_row;
    const lc::Tensor row = lc::arange(height).repeat(links_per_row);
    const lc::Tensor community =
        lc::where(lc::rand(count) < loyalty, row % communities, lc::randint(communities, count));
    const lc::Tensor column = lc::randint(columns / communities, count) * communities + community;
    return lc::ones_like(
        lc::sparse_coo_tensor(lc::stack({row, column}), lc::ones(count), {height, columns}));
  }
};

}  // namespace examples
