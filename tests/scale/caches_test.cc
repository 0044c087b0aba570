#include <gtest/gtest.h>

#include "lacuna/engine/variable_state.h"
#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

class Caches : public testing::Test {
 protected:
  void SetUp() override {
    if (kIsSanitized) GTEST_SKIP() << "memory is not counted under a sanitizer";
  }

  static int64_t megabytes() { return memory_stats().bytes_in_use >> 20; }

  static bool share_a_pattern(const Tensor& a, const Tensor& b) {
    return sparse_of("test", a).sparsity().is(sparse_of("test", b).sparsity());
  }
};

TEST_F(Caches, AChainOfProductsHoldsOnlyItsLast) {
  const Tensor identity = sparse_eye(30'000);
  for (const int repeats : {1, 2}) {
    Tensor x = identity;
    const int64_t before = megabytes();
    for (int round = 0; round < 500; ++round) {
      if (repeats > 1) matmul(x, identity);
      x = matmul(x, identity);
    }
    EXPECT_LE(megabytes() - before, repeats == 1 ? 2 : 40);
  }
}

TEST_F(Caches, AProductIsKeptOnlyOnceItIsRepeatedAndUntilTheCacheIsEmptied) {
  const Tensor a = sparse_coo_tensor(randint(20'000, {2, 200'000}), ones(200'000), {20'000, 20'000})
                       .to_sparse_csr();
  const int64_t before = megabytes();
  {
    const Tensor first = matmul(a, a);
    EXPECT_TRUE(share_a_pattern(first, matmul(a, a)));
  }
  EXPECT_LE(megabytes() - before, 1);
  matmul(a, a);
  EXPECT_GT(megabytes() - before, 10);
  empty_cache();
  EXPECT_LE(megabytes() - before, 1);
}

TEST_F(Caches, AKeptProductDiesWithEitherOperand) {
  const Tensor a = sparse_eye(1'000'000);
  matmul(a, a.prune(2));
  a.to_sparse_csr().crow_indices();
  const int64_t before = megabytes();
  {
    const Tensor b = sparse_eye(1'000'000);
    for (int i = 0; i < 2; ++i) matmul(a, b);
  }
  EXPECT_LE(megabytes() - before, 1);
}

}  // namespace
}  // namespace lacuna
