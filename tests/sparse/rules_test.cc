#include <cmath>
#include <vector>

#include "lacuna/engine/variable_state.h"
#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

// The rules of docs/sparse.md, each on the smallest input that shows it.
class Rules : public testing::TestWithParam<Layout> {
 protected:
  static Tensor sparse(const TensorData& data) { return leaf(data, GetParam()); }

  // The gradient to `x` of the sum of `y`, which must have the pattern and the layout of `x`.
  static Tensor gradient(const Tensor& y, const Tensor& x) {
    Tensor grad = autograd::grad({y.sum()}, {x})[0];
    EXPECT_EQ(grad.layout(), x.layout());
    if (x.is_sparse()) {
      EXPECT_TRUE(equal(grad.indices(), x.indices()));
    }
    return grad;
  }

  const Tensor a = sparse({{1, 0}, {2, 3}});
  const Tensor b = sparse({{4, 5}, {0, 6}});
  const Tensor x = tensor({{4}, {5}}, kDouble);
};
INSTANTIATE_TEST_SUITE_P(, Rules, testing::ValuesIn(kSparseLayouts), AsPrinted());

TEST_P(Rules, TheGradientDoesNotDependOnSpelling) {
  for (const Tensor& y :
       {matmul(a, x), mm(a, x), linear(a, x.t()), linear(x.t(), a), matmul(a.to_dense(), x)}) {
    EXPECT_TRUE(holds(gradient(y, a), {{4, 0}, {4, 5}}));
  }
}

TEST_P(Rules, ValuesAreInTheLayoutsOwnOrder) {
  const Tensor c = sparse({{1, 2}, {3, 0}});
  const bool by_column = GetParam() == kSparseCsc;
  EXPECT_EQ(numbers(c.values()), (by_column ? Numbers{1, 3, 2} : Numbers{1, 2, 3}));
  EXPECT_EQ(numbers(gradient(matmul(c, x), c).values()),
            (by_column ? Numbers{4, 4, 5} : Numbers{4, 5, 4}));
}

TEST_P(Rules, BackwardCostsOnlyTheEntries) {
  constexpr int64_t kSize = 1'000'000;  // eight terabytes, if it were dense
  const Tensor diagonal = arange(kSize).expand({2, kSize});
  const Tensor values = ones(kSize, requires_grad());
  const Tensor built = in_layout(sparse_coo_tensor(diagonal, values, {kSize, kSize}), GetParam());
  const Tensor as_leaf = built.detach().requires_grad_();
  matmul(built + as_leaf, ones({kSize, 2})).sum().backward();
  EXPECT_TRUE(equal(values.grad(), full(kSize, 2)));
  EXPECT_TRUE(equal(as_leaf.grad().values(), full(kSize, 2)));
}

TEST_P(Rules, MixedArithmeticHasThePromisedPatterns) {
  const Tensor dense = b.to_dense();
  for (const Tensor& sum : {a + dense, dense + a}) {
    EXPECT_FALSE(sum.is_sparse());
    EXPECT_TRUE(holds(sum, {{5, 5}, {2, 9}}));
  }
  EXPECT_EQ((a - b.to_sparse_csc()).layout(), GetParam());
  EXPECT_EQ((a - b).nnz(), 4);
  EXPECT_EQ((a * b).nnz(), 2);
  EXPECT_EQ((dense * a).nnz(), 3);
  EXPECT_TRUE(holds(a * HUGE_VAL, {{HUGE_VAL, 0}, {HUGE_VAL, HUGE_VAL}}));
  EXPECT_TRUE(holds(a / x, {{0.25, 0}, {0.4, 0.6}}, 1e-15));
}

TEST_P(Rules, StoredZerosStayStored) {
  EXPECT_EQ((a - a).nnz(), 3);
  const Tensor row = sparse({{1, 0, 1}}).with_values(tensor({0.0, 1.0}));
  EXPECT_TRUE(holds(softmax(row, 1), {{0.26894, 0, 0.73106}}, 1e-5));
}

TEST_P(Rules, NothingFillsASparseTensorUnasked) {
  EXPECT_ERROR(a.exp(), "to_dense()");
  EXPECT_ERROR(a.sigmoid(), "with_values(f(values()))");
  EXPECT_ERROR(a + 1, "would fill");
  EXPECT_ERROR(x / a, "would fill");
  EXPECT_ERROR(a.pow(0), "would fill");
}

TEST_P(Rules, DegreesAreRowSums) {
  EXPECT_TRUE(holds(a.sum(1), {1, 5}));
  EXPECT_TRUE(holds(gradient(a.sum(1), a), {{1, 0}, {1, 1}}));
}

TEST_P(Rules, StoredReductionsSkipUnstoredEntriesAndShareTies) {
  EXPECT_TRUE(holds(reduce_stored(sparse({{-1, 0}, {2, 3}, {0, 0}}), 1, Reduce::kMax), {-1, 3, 0}));
  EXPECT_TRUE(holds(aggregate(a, x, Reduce::kMax), {{4}, {15}}));
  EXPECT_TRUE(holds(gradient(aggregate(a, x, Reduce::kMax), a), {{4, 0}, {0, 5}}));
  const Tensor tied = sparse({{2, 2, 1}});
  EXPECT_TRUE(holds(gradient(reduce_stored(tied, 1, Reduce::kMax), tied), {{0.5, 0.5, 0}}));
}

TEST_P(Rules, ASparseMatrixTimesABatch) {
  EXPECT_TRUE(holds(matmul(a, stack({x, 2 * x})), {{{4}, {23}}, {{8}, {46}}}));
}

TEST_P(Rules, SparseFeaturesGiveAGradientOfTheirRowsAlone) {
  constexpr int64_t kFeatures = int64_t{1} << 40;
  const Tensor features = sparse_coo_tensor(tensor({{0}, {1}}), tensor({2.0}), {1, 4});
  const Tensor weight = ones({4, 1}, requires_grad());
  matmul(in_layout(features, GetParam()), weight).backward();
  EXPECT_TRUE(holds(weight.grad().indices(), {{1}}));
  EXPECT_TRUE(holds(weight.grad().values(), {{2}}));
  const Tensor wide = sparse_coo_tensor(tensor({{0}, {kFeatures - 1}}), ones(1), {1, kFeatures});
  EXPECT_TRUE(holds(in_layout(wide, GetParam()).t().indices(), {{kFeatures - 1}, {0}}));
}

TEST_P(Rules, SparseTimesSparseIsSparse) {
  EXPECT_EQ(matmul(a, b).layout(), GetParam());
  EXPECT_TRUE(holds(matmul(a, b), {{4, 5}, {8, 28}}));
  EXPECT_TRUE(holds(gradient(matmul(a, b), a), {{9, 0}, {9, 6}}));
}

TEST_P(Rules, AProductOfTheSamePatternsSharesItsPattern) {
  const Tensor first = matmul(a, b);
  const Tensor second = matmul(2 * a, b.tanh());
  EXPECT_TRUE(sparse_of("", first).sparsity().is(sparse_of("", second).sparsity()));
}

TEST_P(Rules, AProductOfNearlyEmptyMatricesCostsOnlyTheirEntries) {
  constexpr int64_t kSize = 3'000'000'000;
  const Tensor places =
      tensor({{int64_t{7}, kSize - 1, kSize - 1}, {kSize - 1, int64_t{5}, int64_t{7}}});
  const Tensor huge =
      in_layout(sparse_coo_tensor(places, tensor({2.0, 3.0, 5.0}), {kSize, kSize}), GetParam())
          .requires_grad_();
  const Tensor squared = matmul(huge, huge);
  EXPECT_TRUE(holds(squared.to_sparse().values(), {6, 10, 10}));
  EXPECT_TRUE(holds(gradient(squared, huge).to_sparse().values(), {13, 2, 4}));
  EXPECT_ERROR(stack({huge, huge}), "more elements than 64 bits");
}

TEST_P(Rules, UnstoredEntriesAreZerosToAmaxInTiesToo) {
  EXPECT_TRUE(holds(sparse({{-1, 0}, {2, 3}}).amax(1), {0, 3}));
  const Tensor row = sparse({{1, 0, 1, 0}}).with_values(tensor({0.0, -1.0})).requires_grad_();
  EXPECT_TRUE(holds(gradient(row.amax(1), row), {{1.0 / 3, 0, 0, 0}}, 1e-7));
}

TEST_P(Rules, JoiningAndReshapingKeepTheEntries) {
  EXPECT_EQ(cat({a, a}).nnz(), 6);
  EXPECT_TRUE(holds(cat({a, a}), {{1, 0}, {2, 3}, {1, 0}, {2, 3}}));
  EXPECT_EQ(a.reshape({1, 4}).nnz(), 3);
  EXPECT_TRUE(holds(a.reshape({1, 4}), {{1, 0, 2, 3}}));
  EXPECT_TRUE(holds(gradient(cat({a, a}).reshape({1, 8}), a), {{2, 0}, {2, 2}}));
  EXPECT_ERROR(cat({a, a.to_dense()}), "cannot be joined");
}

TEST_P(Rules, BatchesMayDifferInTheirEntries) {
  EXPECT_TRUE(holds(matmul(stack({a, b}), stack({x, x})), {{{4}, {23}}, {{41}, {30}}}));
  EXPECT_TRUE(holds(matmul(stack({a, a * b}), stack({x, x})), {{{4}, {23}}, {{16}, {90}}}));
}

TEST_P(Rules, PruningAloneDropsStoredZeros) { EXPECT_EQ(prune(a - a.tril(-1)).nnz(), 2); }

TEST_P(Rules, DuplicatesAreSummedBeforeAFunctionSeesThem) {
  const Tensor twice = sparse_coo_tensor(zeros({2, 2}, kLong), tensor({5.0, -1.0}), {1, 1});
  EXPECT_TRUE(holds(relu(in_layout(twice, GetParam())), {{4}}));
}

TEST_P(Rules, ValuesThatAreAViewEndWhereTheViewDoes) {
  const Tensor rows =
      sparse({{0, 0}, {1, 1}, {0, 0}}).with_values(tensor({7, 8, 9}).narrow(0, 0, 2));
  EXPECT_TRUE(holds(rows.to_dense(), {{0, 0}, {7, 8}, {0, 0}}));
}

TEST_P(Rules, HalvesAccumulateInFloat) {
  const Tensor row = in_layout(ones({1, 4096}, kHalf), GetParam());
  EXPECT_TRUE(holds(matmul(row, ones(4096, kHalf)), {4096}));
  EXPECT_TRUE(holds(matmul(row, row.t()), {{4096}}));
}

TEST_P(Rules, ForwardModeGoesThroughProducts) {
  const auto times_a = [&](const std::vector<Tensor>& inputs) { return matmul(a, inputs[0]); };
  EXPECT_TRUE(holds(std::get<1>(autograd::jvp(times_a, {x}, {ones_like(x)})), {{1}, {5}}));
}

TEST(SparseRows, StaySparseThroughAdditionScalingAndCasts) {
  const Tensor table = ones({3, 1}, requires_grad());
  embedding((-(table * 2 + table) / 4).to(kDouble), tensor({1, 1})).sum().backward();
  EXPECT_EQ(table.grad().nnz(), 1);
  EXPECT_TRUE(holds(table.grad(), {{0}, {-1.5}, {0}}));
}

TEST(SparseRows, AreDensifiedForAnyOtherOperation) {
  const Tensor table = ones({3, 1}, requires_grad());
  embedding(table.tanh(), tensor({1})).backward();
  EXPECT_TRUE(holds(table.grad(), {{0}, {0.41997}, {0}}, 1e-5));
}

TEST(SparseRows, DoNotGrowAsTheyAccumulate) {
  const Tensor table = ones({100, 2}, requires_grad());
  for (int step = 0; step < 200; ++step) embedding(table, randint(100, 8)).sum().backward();
  EXPECT_LE(table.grad().nnz(), 100);
  EXPECT_TRUE(holds(table.grad().sum(), 200 * 8 * 2));
}

}  // namespace
}  // namespace lacuna
