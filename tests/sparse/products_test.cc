#include <cmath>

#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

// a × x, entry by entry.
Numbers plain_product(const Tensor& a, const Tensor& x) {
  const Numbers indices = numbers(a.indices());
  const Numbers values = numbers(a.values());
  const Numbers dense = numbers(x);
  const int64_t width = x.size(1);
  Numbers product(a.size(0) * width);
  for (size_t k = 0; k < values.size(); ++k) {
    double* to = &product[static_cast<int64_t>(indices[k]) * width];
    const double* from = &dense[static_cast<int64_t>(indices[values.size() + k]) * width];
    for (int64_t j = 0; j < width; ++j) to[j] += values[k] * from[j];
  }
  return product;
}

class Products : public testing::TestWithParam<Layout> {
 protected:
  // Small whole numbers, whose sums are exact. Some rows are empty, and one is very long.
  static Tensor matrix(DType dtype) {
    const Tensor a = in_layout(skewed_matrix(300, 4000, 15'000), GetParam());
    return a.with_values(randint(1, 4, a.nnz(), dtype));
  }
};
INSTANTIATE_TEST_SUITE_P(, Products, testing::ValuesIn(kSparseLayouts), AsPrinted());

TEST_P(Products, SparseTimesDenseMatchesPlainLoopsAtAnyWidth) {
  for (const DType dtype : {kFloat, kDouble}) {
    const Tensor a = matrix(dtype);
    for (const int64_t width : {1, 2, 7, 16, 40, 131}) {
      const Tensor x = randint(-3, 4, {a.size(1), width}, dtype);
      const Tensor y = randint(-3, 4, {a.size(0), width}, dtype);
      EXPECT_TRUE(near(numbers(matmul(a, x)), plain_product(a, x), 0)) << width;
      EXPECT_TRUE(near(numbers(matmul(y.t(), a).t()), plain_product(a.t(), y), 0)) << width;
    }
  }
}

TEST_P(Products, WriteEveryRowWhereverTheEmptyOnesAre) {
  for (int64_t trial = 0; trial < 60; ++trial) {
    const int64_t rows = 1 + (rand({}).pow(4) * 3000).item<int64_t>();
    const int64_t width = 1 + trial % 3;
    const Tensor a = in_layout(
        skewed_matrix(rows, 2500, 3 * trial * trial).index_select(0, randperm(rows)), GetParam());
    const Tensor x = randn({2500, width}, kDouble);
    full({rows, width}, NAN, kDouble);  // is freed at once, for the result to reuse
    const Tensor product = matmul(a, x);
    ASSERT_TRUE(near(numbers(product), plain_product(a, x), 1e-12)) << trial;
  }
}

TEST_P(Products, SampledProductIsTheDenseOneAtTheEntries) {
  for (const DType dtype : {kFloat, kDouble}) {
    const Tensor a = matrix(dtype);
    const Tensor indices = a.indices();
    for (const int64_t width : {1, 7, 32, 70}) {
      const Tensor q = randint(-3, 4, {a.size(0), width}, dtype);
      const Tensor k = randint(-3, 4, {a.size(1), width}, dtype);
      const Tensor sampled = sampled_matmul(a, q, k.t());
      const Tensor terms = q.index_select(0, indices[0]) * k.index_select(0, indices[1]);
      EXPECT_EQ(sampled.layout(), GetParam());
      EXPECT_TRUE(near(sampled.values(), terms.sum(1), 0)) << width;
    }
  }
}

TEST_P(Products, SegmentReductionsMatchMaskedDenseOnes) {
  const Tensor a = matrix(kDouble) * -1;
  const Tensor dense = a.to_dense();
  const Tensor stored = dense != 0;
  for (const int64_t dim : {0, 1}) {
    const Tensor counts = stored.sum(dim);
    const Tensor masked = where(stored, dense, -HUGE_VAL);
    EXPECT_TRUE(near(a.sum(dim), dense.sum(dim)));
    EXPECT_TRUE(near(a.mean(dim), dense.mean(dim)));
    EXPECT_TRUE(near(reduce_stored(a, dim, Reduce::kMean), dense.sum(dim) / maximum(counts, 1)));
    EXPECT_TRUE(near(reduce_stored(a, dim, Reduce::kMin), dense.amin(dim)));
    EXPECT_TRUE(near(reduce_stored(a, dim, Reduce::kMax), where(counts > 0, masked.amax(dim), 0)));
    EXPECT_TRUE(near(a.softmax(dim).values(), masked.softmax(dim).sparse_mask(a).values()));
  }
}

TEST_P(Products, WorkWithoutEntriesOrColumns) {
  const Tensor none = in_layout(zeros({2, 3}), GetParam());
  EXPECT_TRUE(holds(matmul(none, ones({3, 1})), {{0}, {0}}));
  EXPECT_TRUE(holds(none.sum(1), {0, 0}));
  EXPECT_EQ(sampled_matmul(none, ones({2, 4}), ones({4, 3})).softmax(1).nnz(), 0);
  const Tensor some = in_layout(eye(2), GetParam());
  EXPECT_EQ(matmul(some, ones({2, 0})).sizes(), IntArrayRef({2, 0}));
  EXPECT_TRUE(holds(sampled_matmul(some, ones({2, 0}), ones({0, 2})).values(), {0, 0}));
  EXPECT_EQ(matmul(in_layout(zeros({0, 3}), GetParam()), ones({3, 2})).sizes(),
            IntArrayRef({0, 2}));
}

TEST(EmbeddingBag, ReducesEachBag) {
  const Tensor table = tensor({{1.0, 8.0}, {2.0, 4.0}, {6.0, 0.0}});
  const Tensor ids = tensor({0, 1, 1, 2});
  const Tensor offsets = tensor({0, 3, 3});
  const auto bags = [&](const EmbeddingBagOptions& options) {
    return embedding_bag(table, ids, offsets, options);
  };
  EXPECT_TRUE(holds(bags({.mode = Reduce::kSum}), {{5, 16}, {0, 0}, {6, 0}}));
  EXPECT_TRUE(holds(bags({}) * 3, {{5, 16}, {0, 0}, {18, 0}}, 1e-6));
  EXPECT_TRUE(holds(bags({.mode = Reduce::kMax}), {{2, 8}, {0, 0}, {6, 0}}));
  EXPECT_TRUE(
      holds(bags({Reduce::kSum, tensor({1.0, 2.0, 3.0, 4.0})}), {{11, 28}, {0, 0}, {24, 0}}));
  EXPECT_TRUE(holds(embedding_bag(table, ids.view({2, 2})), {{1.5, 6}, {4, 2}}));
  EXPECT_ERROR(embedding(table, tensor({3})), "embedding: the ids must be in [0, 3)");
  EXPECT_ERROR(embedding_bag(table, ids, tensor({0, 3, 2})), "must not decrease");
}

}  // namespace
}  // namespace lacuna
