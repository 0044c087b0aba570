#pragma once

#include <functional>
#include <memory>
#include <ostream>
#include <vector>

#include "tests/support/expect.h"

namespace lacuna {

/// A small model with its optimizer. Each is made from the same seed, and has no randomness after
/// that.
struct Training {
  /// The parameters, or their gradients, to compare bit for bit. An undefined gradient has no
  /// numbers.
  std::vector<Numbers> weights() const;
  std::vector<Numbers> gradients() const;

  std::vector<Tensor> parameters;
  std::function<Tensor()> loss;
  std::shared_ptr<optim::Optimizer> optimizer;
};

struct Model {
  friend std::ostream& operator<<(std::ostream& out, const Model& model) {
    return out << model.name;
  }

  Training start() const;

  const char* name;
  Training (*make)();
};

/// Between them, they use each kind of node, gradient, cache and update.
std::vector<Model> all_models();

}  // namespace lacuna
