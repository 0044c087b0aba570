#include <vector>

#include <gtest/gtest.h>

#include "tests/support/expect.h"

namespace lacuna {
namespace {

// How often each bag has each row, as a dense matrix.
Tensor counts_in_bags(const Tensor& ids, const Tensor& bag_of_each, const Tensor& weights,
                      int64_t bags, int64_t rows) {
  const Tensor is_row = ids.flatten().unsqueeze(1) == arange(rows);
  const Tensor is_bag = arange(bags).unsqueeze(1) == bag_of_each;
  return matmul(is_bag * weights.flatten(), is_row.to(weights.dtype()));
}

// A feature of each form, of which two share a table.
struct ThreeTables {
  explicit ThreeTables(Reduce mode, DType dtype = kDouble)
      : tables({{7, 3}, {40, 70}, {5, 1}}, {.mode = mode, .feature_tables = {1, 0, 2, 1}}) {
    tables.to(dtype);
    weights[1] = rand(6, dtype).requires_grad_();
  }

  Tensor operator()() const { return tables(ids, offsets, weights); }

  Tensor by_dense_products(bool averages) const {
    const std::vector bag_of_each = {tensor({0, 0, 1, 1, 2, 2}), tensor({0, 0, 0, 0, 2, 2}),
                                     arange(3), arange(3)};
    std::vector<Tensor> parts;
    for (const size_t number : {1, 0, 2, 1}) {
      const size_t i = parts.size();
      const Tensor table = tables.table(number).weight.to(kDouble);
      const Tensor each = ones(ids[i].numel(), kDouble);
      const auto counts = [&](const Tensor& factors) {
        return counts_in_bags(ids[i], bag_of_each[i], factors, 3, table.size(0));
      };
      const Tensor sums =
          matmul(counts(weights[i].defined() ? weights[i].to(kDouble) : each), table);
      parts.push_back(averages ? sums / counts(each).sum(1, true).clamp_min(1) : sums);
    }
    return cat(parts, 1);
  }

  std::vector<Tensor> leaves() const {
    std::vector<Tensor> all = tables.parameters();
    all.push_back(weights[1]);
    return all;
  }

  nn::EmbeddingBagCollection tables;
  std::vector<Tensor> ids = {randint(40, {3, 2}), randint(7, 6), randint(5, 3),
                             randint(40, {3, 1}, kInt)};
  std::vector<Tensor> offsets = {{}, tensor({0, 4, 4}), {}, {}};
  std::vector<Tensor> weights = std::vector<Tensor>(4);
};

TEST(EmbeddingBagCollection, GivesDenseProductsAndTheirGradients) {
  for (const Reduce mode : {Reduce::kSum, Reduce::kMean}) {
    for (const DType dtype : {kDouble, kFloat, kHalf, kBFloat16}) {
      const double tolerance = dtype == kDouble ? 1e-12 : dtype == kFloat ? 1e-5 : 0.05;
      const ThreeTables bags(mode, dtype);
      const Tensor actual = bags();
      const Tensor expected = bags.by_dense_products(mode == Reduce::kMean);
      EXPECT_TRUE(actual.dtype() == dtype && near(actual, expected, tolerance)) << dtype;

      const Tensor seed = randn(actual.sizes(), dtype);
      const auto wanted = autograd::grad({expected}, bags.leaves(), {seed.to(kDouble)});
      actual.backward(seed);
      for (size_t i = 0; i < wanted.size(); ++i)
        EXPECT_TRUE(near(bags.leaves()[i].grad(), wanted[i], tolerance)) << dtype << i;
      EXPECT_TRUE(bags.tables.table(1).weight.grad().is_sparse());
    }
  }
}

TEST(EmbeddingBagCollection, HasSecondDerivatives) {
  const ThreeTables bags(Reduce::kMean);
  const auto penalty_gradient = [&](const Tensor& y) {
    const Tensor slope = autograd::grad({y.square().sum()}, {bags.weights[1]}, {}, true, true)[0];
    return autograd::grad({slope.square().sum()}, {bags.tables.table(0).weight})[0];
  };
  EXPECT_TRUE(near(penalty_gradient(bags()), penalty_gradient(bags.by_dense_products(true))));
}

TEST(EmbeddingBagCollection, FollowsEachTablesOptions) {
  const nn::EmbeddingBagCollection tables({{3, 1}, {3, 1}});
  for (const Tensor& table : tables.parameters()) table.detach().copy_(tensor({{1}, {2}, {4}}));
  tables.table(0).options.mode = Reduce::kMax;
  tables.table(1).options.padding_idx = 2;
  const Tensor ids = tensor({{0, 1}, {1, 2}});
  EXPECT_TRUE(holds(tables({ids, ids}), {{2, 3}, {4, 2}}));
  EXPECT_EQ(tables.named_parameters()[1].first, "1.weight");
}

TEST(EmbeddingBagCollection, TrainsAsItsTablesWouldOneByOneOnAnyNumberOfThreads) {
  const int threads = get_num_threads();
  const int64_t batch = default_device().is_cuda() ? 20 : 400;
  const auto trained = [&](bool together) {
    manual_seed(0);
    set_num_threads(together ? 3 : 1);
    const nn::EmbeddingBagCollection tables(
        {{3, 16}, {90, 9}, {4000, 16}, {50, 16}, {9, 20}, {700, 5}});
    optim::AdamW optimizer(tables.parameters(), {.lr = 0.1});
    for (int step = 0; step < 3; ++step) {
      std::vector<Tensor> ids;
      std::vector<Tensor> parts;
      for (size_t i = 0; i < tables.size(); ++i) {
        ids.push_back(randint(tables.table(i).weight.size(0), {batch, 2}));
        if (!together) parts.push_back(tables.table(i)(ids.back()));
      }
      optimizer.zero_grad();
      (together ? tables(ids) : cat(parts, 1)).sin().sum().backward();
      optimizer.step();
    }
    return tables.parameters();
  };
  const std::vector<Tensor> expected = trained(false);
  for (size_t i = 0; const Tensor& table : trained(true)) EXPECT_TRUE(equal(table, expected[i++]));
  set_num_threads(threads);
}

TEST(EmbeddingBagCollection, TakesAnEmptyBatchAndNamesWhatIsWrong) {
  const nn::EmbeddingBagCollection tables({{3, 2}, {4, 5}});
  const Tensor none = zeros({0, 2}, kLong);
  const Tensor ids = tensor({0, 2});
  tables({none, none}).sum().backward();
  EXPECT_EQ(tables({none, none}).sizes(), IntArrayRef({0, 7}));
  EXPECT_ERROR(tables({ids}), "there are 2 features, but 1 tensors of ids");
  EXPECT_ERROR(tables({ids, ids}, {ids}), "1 tensors of offsets");
  EXPECT_ERROR(tables({ids, Tensor()}), "the ids of feature 1 are undefined");
  EXPECT_ERROR(tables({ids, tensor({1})}), "feature 1 has 1 bags, but feature 0 has 2");
  EXPECT_ERROR(tables({ids, ids + 2}), "must be in [0, 4), but the one at position 1 is 4");
  EXPECT_ERROR(tables.table(2), "there is no table 2 among 2");
  EXPECT_ERROR(nn::EmbeddingBagCollection({{3, 2}}, {.feature_tables = {1}}), "no table 1");
}

}  // namespace
}  // namespace lacuna
