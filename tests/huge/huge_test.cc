#include <filesystem>
#include <string>

#include <gtest/gtest.h>

#include "tests/support/expect.h"

namespace lacuna {
namespace {

constexpr int64_t kRows = (int64_t{1} << 25) + 3;
constexpr int64_t kWidth = 64;
constexpr int64_t kCount = kRows * kWidth;
static_assert(kCount > INT32_MAX);

class Huge : public testing::Test {
  void TearDown() override { empty_cache(); }
};

TEST_F(Huge, DenseArithmeticReductionsAndIndexing) {
  const Tensor x = ones({kRows, kWidth});
  x[-1][-2] = 5;
  x.mul_(2);
  EXPECT_TRUE(holds(x.sum(), 2 * kCount + 8, 1e-7));
  EXPECT_TRUE(holds(x.sum(0).narrow(0, -2, 2), {2 * kRows + 8, 2 * kRows}, 1e-7));
  EXPECT_TRUE(holds(x.amax(1).narrow(0, -2, 2), {2, 10}));
  EXPECT_TRUE(holds(x.argmax(), kCount - 2));
  EXPECT_TRUE(holds((x > 2).flatten().nonzero(), {{kCount - 2}}));
  EXPECT_TRUE(holds(x.flatten().index_select(0, tensor({kCount - 2, 0L})), {10, 2}));
  EXPECT_TRUE(holds(x.gather(0, full({1, kWidth}, kRows - 1)).sum(), 136));
  EXPECT_TRUE(holds(matmul(x, ones({kWidth, 2})) [-1], { 136, 136 }));
  EXPECT_TRUE(holds(x.t().to(kChar).clone()[-2][-1], 10));
  EXPECT_TRUE(holds(x.softmax(1)[-1].argmax(), kWidth - 2));
}

TEST_F(Huge, ATableTrainsAndIsSaved) {
  const Tensor table = zeros({kRows, kWidth}, dtype(kBFloat16).requires_grad(true));
  optim::SGD optimizer({table}, {.lr = 0.5});
  embedding_bag(table, tensor({{kRows - 1, 7L, kRows - 1}}), {}, {.mode = Reduce::kSum})
      .sum()
      .backward();
  optimizer.step();
  EXPECT_TRUE(holds(table.grad().to_dense()[-1][-1], 2));
  const std::string path = testing::TempDir() + "table";
  io::save(path, {{"table", table}});
  const Tensor loaded = io::load(path).at("table");
  std::filesystem::remove(path);
  EXPECT_TRUE(
      holds(loaded.select(1, -1).index_select(0, tensor({0L, 7L, kRows - 1})), {0, -0.5, -1}));
  EXPECT_TRUE(holds(loaded.sum(), -96));
}

TEST_F(Huge, SparseIndicesAboveFourBillion) {
  constexpr int64_t kFar = (int64_t{1} << 32) + 5;
  const Tensor places = tensor({{0L, 1L, 1L, 1L}, {kFar, 5L, kFar, kFar}});
  const Tensor a =
      sparse_coo_tensor(places, tensor({1.0, 2.0, 1.0, 2.0}), {2, kFar + 1}).requires_grad_();
  EXPECT_TRUE(holds(a.indices(), {{0L, 1L, 1L}, {kFar, 5L, kFar}}));
  EXPECT_TRUE(holds(a.t().indices()[0], {5L, kFar, kFar}));
  EXPECT_TRUE(holds(matmul(a, a.t()), {{1, 3}, {3, 13}}));
  EXPECT_TRUE(holds((a * a + a).index_select(1, tensor({kFar, 5L})), {{2, 0}, {12, 6}}));
  EXPECT_TRUE(holds(a.to_sparse_csr().softmax(0).values().sum(), 2, 1e-6));

  const Tensor w = zeros({kFar + 1, 1}, kHalf);
  w[kFar] = 10;
  w[5] = 100;
  const Tensor y = matmul(a.to(kHalf), w.requires_grad_());
  EXPECT_TRUE(holds(y, {{10}, {230}}));
  y.sum().backward();
  EXPECT_TRUE(holds(a.grad().values(), {10, 100, 10}));
  EXPECT_TRUE(holds(w.grad().indices(), {{5L, kFar}}));
  optim::SGD({w}, {.lr = 1}).step();
  EXPECT_TRUE(holds(w[kFar], {6}));

  const std::string path = testing::TempDir() + "far";
  io::write_matrix_market(path, a);
  EXPECT_TRUE(equal(io::read_matrix_market(path), a));
  io::save(path, {{"a", a.to_sparse_csc()}});
  EXPECT_TRUE(equal(io::load(path).at("a"), a));
}

}  // namespace

}  // namespace lacuna
