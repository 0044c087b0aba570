#pragma once

#include <memory>

#include "tests/support/expect.h"
#include "tests/support/optimizers.h"

namespace lacuna {

/// A table that is large enough for its updates to be deferred, beside a twin that has only the
/// rows in use and gets dense gradients. Rows do not affect each other, so the two must agree.
struct Twins {
  static constexpr int64_t kUsed = 12;
  static constexpr int64_t kWidth = 35;  // a block of vectors, and a tail

  explicit Twins(const OptimizerMaker& make, DType dtype = kDouble, int64_t rows = 1200)
      : table(randn({rows, kWidth}, dtype).requires_grad_()),
        used(arange(kUsed) * (rows / kUsed)),
        twin(table.detach().index_select(0, used).to(compute_dtype(dtype)).requires_grad_()),
        optimizer(make({table})),
        dense_optimizer(make({twin})) {}

  /// Gives some of the rows in use a gradient.
  void backward(const Tensor& picks, const Tensor& gradient) const {
    optimizer->zero_grad();
    embedding(table, used.index_select(0, picks)).backward(gradient);
    twin.mutable_grad() = zeros_like(twin).index_add(0, picks, gradient.to(twin.dtype()));
  }

  void step() const {
    optimizer->step();
    dense_optimizer->step();
  }

  /// Trains each row once, and then leaves all but the first idle.
  void train(int idle_steps = 5) const {
    backward(arange(kUsed), randn({kUsed, kWidth}, table.dtype()));
    step();
    backward(tensor({0}), randn({1, kWidth}, table.dtype()));
    for (int i = 0; i < idle_steps; ++i) step();
  }

  /// Whether the rows in use of a tensor like the table are the twin's.
  testing::AssertionResult agrees(const Tensor& whole) const {
    return near(whole.detach().to(twin.device()).index_select(0, used), twin, 1e-13);
  }

  Tensor table;
  Tensor used;
  Tensor twin;
  std::unique_ptr<optim::Optimizer> optimizer;
  std::unique_ptr<optim::Optimizer> dense_optimizer;
};

inline OptimizerMaker adamw() { return maker<optim::AdamW>(optim::AdamWOptions{.lr = 0.1}); }

}  // namespace lacuna
