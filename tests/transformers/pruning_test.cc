#include <cmath>
#include <vector>

#include <gtest/gtest.h>

#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

using pruning::Structure;

Tensor stored_places(const Tensor& x) { return ones_like(x.detach(), kBool).to_dense(); }

TEST(Pruning, KeepsTheLargestEntriesOfEachStructure) {
  const Tensor w = tensor({{9, -8, 7, 0}, {1, 2, -6, 3}, {0, 0, 1, -1}}, kFloat);
  for (const Tensor& given : {w, w.to_sparse_csc()}) {
    EXPECT_TRUE(holds(pruning::pruned(given, {0.25}), {{9, -8, 7, 0}, {0, 0, 0, 0}, {0, 0, 0, 0}}));
    EXPECT_TRUE(holds(pruning::pruned(given, {0.25, Structure::kRows}),
                      {{9, 0, 0, 0}, {0, 0, -6, 0}, {0, 0, 1, 0}}));
    EXPECT_TRUE(
        holds(pruning::pruned(given, {.density = 0.5, .structure = Structure::kNOfM, .m = 2}),
              {{9, 0, 7, 0}, {0, 2, -6, 0}, {0, 0, 1, 0}}));
    const Tensor blocks = pruning::pruned(given, {0.75, Structure::kBlocks, {2, 2}});
    EXPECT_TRUE(near(blocks, w));
    EXPECT_EQ(blocks.nnz(), 10);
    EXPECT_EQ(blocks.layout(), given.is_sparse() ? kSparseCsc : kSparseCsr);
    EXPECT_EQ(pruning::pruned(given, {0}).nnz(), 0);
  }
  EXPECT_EQ(pruning::pruned(w, {1}).nnz(), 12);
  EXPECT_TRUE(holds(pruning::pruned(tensor({{1.0F, NAN, 5.0F}}), {0.3}), {{0.0F, NAN, 0.0F}}));
  EXPECT_ERROR(pruning::pruned(w, {1.5}), "density must be in [0, 1]");
  EXPECT_ERROR(pruning::pruned(w[0], {0.5}), "2 dimensions");
}

TEST(Pruning, FindsTheLinearLayersOfAModuleButNotTiedOnes) {
  nn::ModuleList model;
  const auto& words = model.emplace_back<nn::Embedding>(10, 4);
  const auto& attention = model.emplace_back<nn::MultiheadAttention>(4, 2);
  const auto& hidden = model.emplace_back<nn::Linear>(4, 4);
  model.emplace_back<nn::Linear>(4, 10).weight = words.weight;
  const Tensor before = hidden.weight.detach().clone();
  pruning::sparsify(model, {0.25});

  EXPECT_FALSE(words.weight.is_sparse());
  EXPECT_EQ(attention.in_proj_weight.nnz(), 12);
  EXPECT_EQ(attention.out_proj->weight.nnz(), 4);
  EXPECT_TRUE(near(hidden.weight,
                   before * (before.abs() >= std::get<0>(before.abs().flatten().topk(4))[3])));
  const Tensor x = randn({3, 4});
  hidden(attention(x, x * 2, x)).sum().backward();
  EXPECT_EQ(attention.in_proj_weight.grad().nnz(), 12);
  EXPECT_ERROR(pruning::sparsify({words.weight, x[0]}, {0.5}), "2 dimensions");
  EXPECT_FALSE(words.weight.is_sparse());
}

TEST(Pruning, FollowsACubicSchedule) {
  const pruning::GradualSchedule density = {.final_density = 0.2, .begin_step = 10, .end_step = 20};
  EXPECT_TRUE(near({density(0), density(10), density(15), density(20), density(99)},
                   {1, 1, 0.3, 0.2, 0.2}, 1e-15));
}

// The reference trains a dense weight with momentum by hand, and zeroes what is not stored.
TEST(Pruning, KeepsTheOptimizersStateForTheEntriesThatStay) {
  const Tensor x = randn({6, 8}, kDouble);
  const Tensor w = randn({5, 8}, kDouble).requires_grad_();
  Tensor plain = w.detach().clone();
  Tensor velocity = zeros_like(plain);
  optim::SGD optimizer({w}, {.lr = 0.1, .momentum = 0.9});
  const auto loss = [&] { return linear(x, w).sin().sum(); };
  for (int step = 0; step < 6; ++step) {
    if (step == 1 || step == 2) pruning::sparsify({w}, {1.0 / (step + 1)});
    if (step == 3) pruning::set_step({w}, 0.3);
    if (step == 4) pruning::rigl_step({w}, 0.3, loss);
    const Tensor mask = stored_places(w);
    plain = plain * mask;
    velocity = (0.9 * velocity + matmul(linear(x, plain).cos().t(), x)) * mask;
    plain = plain - 0.1 * velocity;
    optimizer.zero_grad();
    loss().backward();
    optimizer.step();
    ASSERT_TRUE(near(w, plain)) << step;
  }
  EXPECT_EQ(w.nnz(), 13);
}

TEST(Regrowth, SetChoosesEachFreePlaceEquallyOften) {
  const Tensor start = tensor({{0, 5, 0}, {1, 0, 0}, {-2, 0, 4}}, kFloat);
  const Tensor counts = zeros({3, 3});
  for (int trial = 0; trial < 200; ++trial) {
    const Tensor w = start.to_sparse();
    pruning::set_step({w}, 0.5);
    ASSERT_TRUE(w.nnz() == 4 && w.layout() == kSparse && equal(w.to_dense(), start * (start > 2)));
    counts += stored_places(w);
  }
  EXPECT_TRUE(allclose(counts, where(start == 0, 80, (start > 2) * 200).to(kFloat), 0.3, 0));
  const Tensor full = ones({2, 2}).to_sparse_csr();
  pruning::set_step({full}, 0.5);
  EXPECT_TRUE(holds(full, {{1, 1}, {1, 1}}));
}

TEST(Regrowth, RiglGrowsWhereTheDenseGradientIsLargest) {
  // On the CPU the weight has several strips.
  const int64_t side = default_device().is_cpu() ? 600 : 20;
  const Tensor x = randn({2, 3, side}, kDouble);
  const auto loss = [&](const Tensor& w) { return matmul(linear(x, w).tanh(), w).sin().sum(); };
  for (const Layout layout : {kSparseCsr, kSparseCsc}) {
    const Tensor w =
        in_layout(randn({side + 1, side}, kDouble) * (rand({side + 1, side}) < 0.05) / 9, layout)
            .requires_grad_();
    const Tensor dense = w.detach().to_dense().requires_grad_();
    const Tensor was_stored = stored_places(w);
    const Tensor slopes = autograd::grad({loss(dense)}, {dense})[0].abs() * ~was_stored;
    const int64_t moved = std::llround(0.25 * static_cast<double>(w.nnz()));
    const auto best = [](const Tensor& sizes, int64_t count) {
      return sizes >= std::get<0>(sizes.flatten().topk(count))[count - 1];
    };
    const Tensor kept = best(dense.abs(), w.nnz() - moved);

    pruning::rigl_step({w}, 0.25, [&] { return loss(w); });
    EXPECT_TRUE(equal(stored_places(w), kept | best(slopes, moved)));
    EXPECT_TRUE(equal(w.to_dense(), dense * kept));
    EXPECT_TRUE(w.layout() == layout && !w.grad().defined());
    EXPECT_ERROR(pruning::rigl_step({w}, 0.25, [&] { return w.sum(); }),
                 "does not use the whole of weight 0");
  }
  EXPECT_ERROR(pruning::set_step({eye(2)}, 0.5), "sparsify() it first");
}

}  // namespace
}  // namespace lacuna
