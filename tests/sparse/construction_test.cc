#include <map>

#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

TEST(Construction, SortsEntriesAndSumsDuplicates) {
  const Tensor a =
      sparse_coo_tensor(tensor({{1, 0, 1, 0}, {0, 2, 0, 1}}), tensor({5, 7, -1, 0}), {2, 3});
  EXPECT_TRUE(holds(a.indices(), {{0, 0, 1}, {1, 2, 0}}));
  EXPECT_TRUE(holds(a.values(), {0, 7, 4}));
  EXPECT_EQ(a.indices().dtype(), kLong);
}

TEST(Construction, CanonicalisesCompressedLayoutsToo) {
  const Tensor starts = tensor({0, 3, 3, 4});
  const Tensor indices = tensor({1, 0, 1, 0});
  const Tensor values = tensor({5, 2, -1, 3});
  const Tensor csr = sparse_csr_tensor(starts, indices, values, {3, 2});
  EXPECT_TRUE(holds(csr.crow_indices(), {0, 2, 2, 3}));
  EXPECT_TRUE(holds(csr.col_indices(), {0, 1, 0}));
  EXPECT_TRUE(holds(csr.relu(), {{2, 4}, {0, 0}, {3, 0}}));
  const Tensor csc = sparse_csc_tensor(starts, indices, values, {2, 3});
  EXPECT_TRUE(holds(csc.ccol_indices(), {0, 2, 2, 3}));
  EXPECT_TRUE(holds(csc.row_indices(), {0, 1, 0}));
  EXPECT_TRUE(holds(csc, {{2, 0, 3}, {4, 0, 0}}));
}

TEST(Construction, MatchesAnOrderedMapOnManyEntries) {
  constexpr int64_t kColumns = int64_t{1} << 33;
  const Tensor rows = randint(300, 50'000);
  const Tensor columns = randint(200, 50'000) * (kColumns / 200);
  const Tensor values = randint(9, 50'000);
  const Numbers keys = numbers(rows * kColumns + columns);
  const Numbers terms = numbers(values);
  std::map<double, double> sums;
  for (size_t i = 0; i < keys.size(); ++i) sums[keys[i]] += terms[i];
  Numbers expected;
  for (const auto& [key, sum] : sums) expected.insert(expected.end(), {key, sum});

  const Tensor a = sparse_coo_tensor(stack({rows, columns}), values, {300, kColumns});

  const Tensor indices = a.indices();
  EXPECT_TRUE(
      near(numbers(stack({indices[0] * kColumns + indices[1], a.values()}, 1)), expected, 0));
}

TEST(Construction, CopiesItsArgumentsAndItsIndices) {
  const Tensor indices = tensor({{0, 1}, {0, 1}});
  const Tensor values = tensor({1, 2});
  const Tensor a = sparse_coo_tensor(indices, values, {2, 2});
  indices.zero_();
  values.zero_();
  a.indices().zero_();
  EXPECT_TRUE(holds(a, {{1, 0}, {0, 2}}));
}

TEST(Construction, TakesTrailingDenseDimensions) {
  const Tensor view = tensor({{7, 8, 9}}).narrow(1, 0, 2);
  const Tensor a = sparse_coo_tensor(tensor({{1}}), view, {3, 2});
  EXPECT_EQ(a.sparse_dim(), 1);
  EXPECT_EQ(a.dense_dim(), 1);
  EXPECT_TRUE(holds(a, {{0, 0}, {7, 8}, {0, 0}}));
  EXPECT_TRUE(holds(a.with_values(view), {{0, 0}, {7, 8}, {0, 0}}));
  EXPECT_TRUE(holds(a.to_sparse_csc().values(), {7, 8}));
}

TEST(Construction, ChecksEveryIndex) {
  const Tensor one = ones(1);
  for (const int64_t bad : {2, 1'000'000'000, -1}) {
    EXPECT_ERROR(sparse_coo_tensor(tensor({{0}, {bad}}), one, {2, 2}),
                 "dimension 1 must be in [0, 2)");
    EXPECT_ERROR(sparse_csr_tensor(tensor({0, 1, 1}), tensor({bad}), one, {2, 2}), "col_indices");
    EXPECT_ERROR(sparse_csc_tensor(tensor({0, 1, 1}), tensor({bad}), one, {2, 2}), "row_indices");
  }
  const Tensor column = tensor({0});
  EXPECT_ERROR(sparse_csr_tensor(tensor({0, 1, 0, 1}), column, one, {3, 2}), "must not decrease");
  EXPECT_ERROR(sparse_csr_tensor(tensor({1, 1}), column, one, {1, 2}), "must start at 0");
  EXPECT_ERROR(sparse_csr_tensor(tensor({0, 0}), column, one, {1, 2}), "must end at");
  EXPECT_ERROR(sparse_csr_tensor(tensor({0, 1}), column, one, {2, 2}), "needs 3 crow_indices");
  EXPECT_ERROR(sparse_coo_tensor(tensor({{0, 1}}), one, {2}), "there are 1 values");
  EXPECT_ERROR(sparse_coo_tensor(tensor({{0}, {0}}), one, {int64_t{1} << 40, int64_t{1} << 40}),
               "64 bits");
}

TEST(Conversion, GoesBetweenAnyTwoLayouts) {
  const Tensor dense = skewed_matrix(40, 30, 300).to_dense();
  for (const Layout from : kSparseLayouts) {
    for (const Layout to : kSparseLayouts) {
      const Tensor converted = in_layout(in_layout(dense, from), to);
      EXPECT_EQ(converted.layout(), to);
      EXPECT_TRUE(near(converted, dense, 0));
      EXPECT_TRUE(near(converted.t(), dense.t(), 0));
    }
  }
}

TEST(Conversion, SharesValuesWhereTheirOrderStays) {
  const Tensor csr = tensor({{1, 2}, {3, 0}}).to_sparse_csr();
  EXPECT_EQ(csr.t().layout(), kSparseCsc);
  for (const Tensor& alias :
       {csr.to_sparse(), csr.t(), csr.detach(), csr.with_values(csr.values())}) {
    alias.values().mul_(2);
  }
  EXPECT_TRUE(holds(csr.values(), {16, 32, 48}));
}

}  // namespace
}  // namespace lacuna
