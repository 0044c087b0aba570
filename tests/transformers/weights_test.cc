#include <array>
#include <cmath>
#include <vector>

#include <gtest/gtest.h>

#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

// Small integers, whose products are exact in any order.
Tensor whole_numbers(IntArrayRef sizes, DType dtype = kFloat) {
  return randint(-3, 4, sizes, dtype);
}

Tensor weight_with(IntArrayRef sizes, double density, int64_t block, DType dtype, Layout layout) {
  const Tensor blocks = rand({sizes[0] / block, sizes[1] / block}) < density;
  const Tensor mask = blocks.repeat_interleave(block, 0).repeat_interleave(block, 1);
  return whole_numbers(sizes, dtype).sparse_mask(in_layout(mask, layout));
}

// The product and both gradients equal those of the dense weight.
template <class Product>
void expect_as_dense(const Tensor& weight, const Tensor& input, const Product& product) {
  const Tensor w = weight.detach().requires_grad_();
  const Tensor dense = weight.to_dense().requires_grad_();
  const Tensor x = input.detach().requires_grad_();
  const Tensor y = product(x, w);
  const Tensor expected = product(x, dense);
  const Tensor g = whole_numbers(y.sizes(), y.dtype());
  const std::vector actual = autograd::grad({y}, {x, w}, {g});
  const std::vector wanted = autograd::grad({expected}, {x, dense}, {g});
  EXPECT_TRUE(y.is_contiguous() && equal(y, expected) && equal(actual[0].to_dense(), wanted[0]) &&
              equal(actual[1].values(), wanted[1].sparse_mask(w).values()))
      << w.sizes() << " with " << w.nnz() << " entries, " << w.layout() << ", times " << x.sizes();
}

const auto kAsLayer = [](const Tensor& x, const Tensor& w) { return linear(x, w); };

TEST(SparseWeights, MatchDenseOnesAtEveryDensityAndNumberOfTokens) {
  const bool is_quick = default_device().is_cpu();
  for (const double density : {0.002, 0.03, 0.3, 0.97}) {
    const Tensor w =
        weight_with(is_quick ? Dims{301, 520} : Dims{21, 40}, density, 1, kFloat, kSparseCsr);
    for (const int64_t tokens : {1, 2, 9, 25, 41, 64, 150})
      expect_as_dense(w, whole_numbers({tokens, w.size(1)}), kAsLayer);
  }
}

TEST(SparseWeights, WorkInEveryLayoutDTypeAndBlockSize) {
  for (const Layout layout : kSparseLayouts) {
    for (const int64_t block : {1, 2, 4, 12}) {
      for (const DType dtype : {kFloat, kDouble, kBFloat16}) {
        const Tensor w = weight_with({36, 24}, block == 2 ? 0.9 : 0.3, block, dtype, layout);
        for (const Dims& sizes : {Dims{24}, Dims{2, 3, 7, 24}, Dims{0, 24}})
          expect_as_dense(w, whole_numbers(sizes, dtype), kAsLayer);
        expect_as_dense(w, scattered(whole_numbers({5, 36}, dtype)),
                        [](const Tensor& x, const Tensor& m) { return matmul(x, m); });
        expect_as_dense(w, whole_numbers({24, 37}, dtype),
                        [](const Tensor& x, const Tensor& m) { return matmul(m, x); });
      }
    }
  }
}

TEST(SparseWeights, WorkAcrossManyTilesAndStrips) {
  if (!default_device().is_cpu()) GTEST_SKIP() << "only the CPU has tiles";
  expect_as_dense(weight_with({1104, 400}, 0.2, 16, kFloat, kSparseCsr), whole_numbers({530, 400}),
                  kAsLayer);
  expect_as_dense(weight_with({1100, 300}, 0.05, 1, kDouble, kSparseCsr),
                  whole_numbers({300, 70}, kDouble),
                  [](const Tensor& x, const Tensor& m) { return matmul(m, x); });
  for (const int64_t tokens : {1, 3})
    expect_as_dense(weight_with({203, 3001}, 0.8, 1, kFloat, kSparseCsr),
                    whole_numbers({tokens, 3001}), kAsLayer);
}

TEST(SparseWeights, LeaveAnInfinityAloneThatNoEntryMultiplies) {
  const Tensor w = (1 - eye(64)).to_sparse_csr();
  for (const int64_t tokens : {1, 3, 100}) {
    const Tensor x = ones({tokens, 64}).index_put_({0, 5}, HUGE_VAL);
    const Tensor y = linear(x, w);
    EXPECT_TRUE(holds(y[0].slice(0, 4, 7), {HUGE_VAL, 63.0, HUGE_VAL}));
  }
}

TEST(SparseWeights, AreBuiltFromBlocks) {
  const Tensor values = arange(12, kDouble).view({3, 2, 2}).requires_grad_();
  const Tensor w = sparse_bsr_tensor(tensor({0, 2, 3}), tensor({2, 0, 1}), values, {4, 6});
  EXPECT_EQ(w.layout(), kSparseCsr);
  EXPECT_EQ(w.nnz(), 12);
  EXPECT_TRUE(
      holds(w, {{4, 5, 0, 0, 0, 1}, {6, 7, 0, 0, 2, 3}, {0, 0, 8, 9, 0, 0}, {0, 0, 10, 11, 0, 0}}));
  EXPECT_ERROR(sparse_bsr_tensor(tensor({0, 2, 3}), tensor({2, 0, 1}), values, {4, 5}),
               "not a matrix of whole blocks of 2 × 2");
  EXPECT_ERROR(sparse_bsr_tensor(tensor({0, 3}), tensor({2, 0, 1}), values, {4, 6}),
               "3 crow_indices");
}

}  // namespace
}  // namespace lacuna
