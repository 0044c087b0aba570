// A table's gradient stays as its ingredients until it is applied or read. No one can tell.

#include <vector>

#include <gtest/gtest.h>

#include "lacuna/lacuna.h"
#include "tests/support/expect.h"
#include "tests/support/optimizers.h"

namespace lacuna {
namespace {

constexpr int64_t kRows = 12;

std::vector<OptimizerMaker> optimizers() {
  using namespace optim;
  return {maker<SGD>(SGDOptions{.lr = 0.1}),
          maker<SGD>(SGDOptions{.lr = 0.1, .momentum = 0.9, .weight_decay = 0.1}),
          maker<Adagrad>(AdagradOptions{.lr = 0.1}),
          maker<Adagrad>(AdagradOptions{.lr = 0.1, .row_wise = true}),
          maker<AdamW>(AdamWOptions{.lr = 0.1}),
          maker<LazyAdam>(LazyAdamOptions{.lr = 0.1})};
}

// Plain, padded and weighted lookups, with a hub among the ids. The last two rows are never used.
struct Batch {
  Batch(int64_t bags, int64_t width, DType dtype)
      : ids(randint(0, 4 * kRows, {bags, 5}).clamp_max(kRows - 3)),
        factors(rand({bags, 5}).to(dtype)),
        seed((randn({bags, width}) / 8).to(dtype)) {}

  void backward_through(const Tensor& table) const {
    const Tensor y =
        embedding(table, ids.select(1, 0)) + embedding(table, ids.select(1, 1), 2) +
        embedding_bag(table, ids, {}, {.mode = Reduce::kSum, .per_sample_weights = factors});
    y.backward(seed);
  }

  Tensor dense_gradient() const {
    const Tensor hot = (ids.unsqueeze(2) == arange(kRows)).to(kDouble);
    const Tensor counts = hot.select(1, 0) + hot.select(1, 1) * (arange(kRows) != 2) +
                          (hot * factors.to(kDouble).unsqueeze(2)).sum(1);
    return matmul(counts.t(), seed.to(kDouble));
  }

  Tensor ids;
  Tensor factors;
  Tensor seed;
};

void expect_as_with_dense_gradients(const OptimizerMaker& make, int64_t bags, int64_t width,
                                    DType dtype, double tolerance) {
  const Tensor table = randn({kRows, width}).to(dtype).requires_grad_();
  const Tensor reference = table.detach().to(kDouble).clone().requires_grad_();
  const auto fused = make({table});
  const auto plain = make({reference});
  for (int passes = 1; passes <= 2; ++passes) {
    fused->zero_grad();
    reference.mutable_grad() = zeros_like(reference);
    for (int i = 0; i < passes; ++i) {
      const Batch batch(bags, width, dtype);
      batch.backward_through(table);
      reference.mutable_grad() = reference.grad() + batch.dense_gradient();
    }
    fused->step();
    plain->step();
    EXPECT_TRUE(near(table, reference, tolerance)) << bags << " bags of width " << width;
    EXPECT_TRUE(near(table.grad(), reference.grad(), tolerance));
  }
}

TEST(LookupGradients, EveryOptimizerStepsAsWithTheDenseGradient) {
  for (const OptimizerMaker& make : optimizers()) {
    for (const int64_t width : {1, 3, 7, 64, 200})
      expect_as_with_dense_gradients(make, 3, width, kDouble, 1e-9);
    expect_as_with_dense_gradients(make, 500, 8, kDouble, 1e-9);
    expect_as_with_dense_gradients(make, 2, 4100, kDouble, 1e-9);
    expect_as_with_dense_gradients(make, 3, 16, kFloat, 1e-4);
    expect_as_with_dense_gradients(make, 3, 16, kBFloat16, 3e-2);
  }
}

TEST(LookupGradients, LaterWritesToTheIngredientsChangeNothing) {
  const Tensor table = zeros({kRows, 3}, kDouble).requires_grad_();
  const Batch batch(4, 3, kDouble);
  const Tensor expected = batch.dense_gradient();
  batch.backward_through(table);
  for (const Tensor& x : {batch.ids, batch.factors, batch.seed}) x.zero_();
  optim::SGD({table}, {.lr = 1}).step();
  EXPECT_TRUE(near(table, -expected));
}

TEST(LookupGradients, ManyPassesAddUp) {
  const Tensor table = zeros({kRows, 2}).requires_grad_();
  for (int i = 0; i < 600; ++i) embedding(table, tensor({i % 2})).sum().backward();
  EXPECT_TRUE(holds(table.grad().values(), {{300, 300}, {300, 300}}));
}

TEST(LookupGradients, ADenseUseBeforeOrAfterMakesTheSumDense) {
  const Batch batch(4, 3, kDouble);
  for (const bool dense_first : {false, true}) {
    const Tensor table = zeros({kRows, 3}, kDouble).requires_grad_();
    if (dense_first) table.sum().backward();
    batch.backward_through(table);
    if (!dense_first) table.sum().backward();
    EXPECT_FALSE(table.grad().is_sparse());
    EXPECT_TRUE(near(table.grad(), batch.dense_gradient() + 1));
  }
}

}  // namespace
}  // namespace lacuna
