#pragma once

#include <cstdint>
#include <span>

#include "lacuna/tensor/kernels/update_rules.h"

namespace lacuna::optim {

/// How one parameter is to be updated.
struct Recipe {
  enum class Rows : uint8_t {
    kWithGradient,  // a gradient of zero would leave a row alone anyway
    kAll,
    kNonZero,  // those whose gradient is not all zero
  };

  UpdateRule rule;
  Rows rows;
  std::span<const char* const> state_names = {};  // of the rule's running values
  double initial_state = 0;
  bool has_one_sum_for_each_row = false;  // for Adagrad
};

}  // namespace lacuna::optim
