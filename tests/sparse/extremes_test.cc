#include <cmath>

#include <gtest/gtest.h>

#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

// Few distinct values make many ties, and skewed rows and columns are longer than one piece of
// work.
TEST(Extremes, AggregationMatchesADenseReferenceWithItsTies) {
  for (const Layout layout : {kSparseCsr, kSparseCsc}) {
    for (const int64_t width : {1, 7, 70}) {
      const Tensor pattern = in_layout(skewed_matrix(40, 300, 3000), layout);
      const Tensor a = pattern.with_values(randint(1, 3, pattern.nnz(), kDouble)).requires_grad_();
      const Tensor x = randint(-3, 4, {300, width}, kDouble).requires_grad_();
      const Tensor is_stored = (a.detach().to_dense() != 0).unsqueeze(2);
      const Tensor weights = randn({40, width}, kDouble);
      for (const double sign : {1, -1}) {
        const Tensor terms = where(is_stored, sign * a.to_dense().unsqueeze(2) * x, -1e9);
        const Tensor expected = where(is_stored.any(1), sign * terms.amax(1), 0);
        const auto truth = autograd::grad({expected}, {a, x}, {weights});
        for (const DType dtype : {kDouble, kFloat}) {
          const Tensor y =
              aggregate(a.to(dtype), x.to(dtype), sign > 0 ? Reduce::kMax : Reduce::kMin);
          EXPECT_TRUE(near(y, expected, 0));
          const auto grads = autograd::grad({y}, {a, x}, {weights});
          EXPECT_TRUE(near(grads[0], truth[0], 1e-5) && near(grads[1], truth[1], 1e-5))
              << layout << width << dtype;
        }
      }
    }
  }
}

TEST(Extremes, TheFirstOfABagsTiesGetsTheGradient) {
  for (const DType dtype : {kDouble, kFloat, kBFloat16}) {
    for (const int64_t length : {3, 3000}) {
      const Tensor table = randint(-3, 4, {50, 19}, dtype).requires_grad_();
      const Tensor ids = randint(50, {4, length});
      const Tensor factors = randint(1, 3, ids.sizes(), dtype).requires_grad_();
      const Tensor expected = std::get<0>((embedding(table, ids) * factors.unsqueeze(2)).max(1));
      const Tensor y = embedding_bag(table, ids, {}, {Reduce::kMax, factors});
      EXPECT_TRUE(near(y, expected, 0));
      const auto truth = autograd::grad({expected.sum()}, {table, factors});
      for (const bool create_graph : {false, true}) {
        const auto grads = autograd::grad({y.sum()}, {table, factors}, {}, true, create_graph);
        EXPECT_TRUE(grads[0].is_sparse() && near(grads[0], truth[0], 0) &&
                    near(grads[1], truth[1], 0))
            << dtype << length;
      }
    }
  }
}

TEST(Extremes, StoredEntriesShareTheGradientOfATie) {
  const Tensor pattern = skewed_matrix(30, 500, 4000);
  const Tensor a = pattern.with_values(randint(1, 5, {pattern.nnz(), 5}, kDouble)).requires_grad_();
  for (const int64_t dim : {0, 1}) {
    const Tensor y = reduce_stored(a, dim, Reduce::kMax);
    const Tensor expected = a.to_dense().amax(dim);
    EXPECT_TRUE(near(y, expected, 0));
    EXPECT_TRUE(near(autograd::grad({y.sum()}, {a})[0], autograd::grad({expected.sum()}, {a})[0]));
  }
}

}  // namespace
}  // namespace lacuna
