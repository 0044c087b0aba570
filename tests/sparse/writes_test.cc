#include <gtest/gtest.h>

#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

Tensor looked_up_table() {
  Tensor table = ones({4, 2}, requires_grad());
  embedding(table, tensor({0, 1, 3})).sum().backward();
  return table;
}

TEST(Writes, ReachTheRowsOfASparseGradient) {
  const Tensor table = looked_up_table();
  table.grad()[1].zero_();
  table.grad()[2].zero_();
  EXPECT_TRUE(holds(table.grad(), {{1, 1}, {0, 0}, {0, 0}, {1, 1}}));

  table.grad().narrow(0, 2, 2).mul_(3);
  table.grad().select(1, 0) *= 2;
  EXPECT_TRUE(holds(table.grad(), {{2, 1}, {0, 0}, {0, 0}, {6, 3}}));

  table.grad()[0] = 0;
  EXPECT_TRUE(holds(table.grad(), {{0, 0}, {0, 0}, {0, 0}, {6, 3}}));
}

TEST(Writes, ThatASparseGradientCannotHoldAreRefused) {
  const Tensor table = looked_up_table();
  EXPECT_ERROR(table.grad()[2] = 1, "would fill");
  EXPECT_ERROR(table.grad()[2] += ones(2).to_sparse(), "a view");
  EXPECT_ERROR(table.grad().slice(0, 0, 4, 3).zero_(), "would not reach");
  EXPECT_TRUE(holds(table.grad(), {{1, 1}, {1, 1}, {0, 0}, {1, 1}}));
}

TEST(Writes, ToAPartOfASparseMatrixAreRefused) {
  for (const Layout layout : kSparseLayouts) {
    const Tensor a = in_layout(eye(3), layout);
    EXPECT_ERROR(a[0][0] = 5, "would not reach");
    EXPECT_ERROR(a[0].values().zero_(), "would not reach");
    EXPECT_ERROR(a.diagonal().mul_(2), "would not reach");
    EXPECT_ERROR(a.unbind(1)[0].zero_(), "would not reach");
    EXPECT_TRUE(holds(a[0].clone().mul_(2), {2, 0, 0}));
    EXPECT_TRUE(holds(nn::init::ones_(a.narrow(0, 1, 1).requires_grad_()), {{0, 1, 0}}));
    EXPECT_TRUE(equal(a, eye(3)));
  }
}

TEST(Writes, ToATemporaryCopyAreRefused) {
  const Tensor x = zeros({2, 2});
  EXPECT_ERROR(x.index_select(0, tensor({0})) = 1, "would be lost");
  EXPECT_ERROR(x.t().reshape(4) = 1, "would be lost");
}

TEST(Writes, ToACopyNeverReachASourceThatHappensToBeInOrder) {
  const Tensor a = sparse_eye(3);
  for (const Tensor& copy :
       {a.to_sparse_csc(), a.t(), a.sparse_mask(a), a.to_sparse_csr().t().to_sparse_csr()}) {
    copy *= 10;
    EXPECT_TRUE(equal(a, eye(3)));
  }
}

}  // namespace
}  // namespace lacuna
