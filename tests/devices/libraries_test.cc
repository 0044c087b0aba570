// The corners in which NVIDIA's libraries have known faults, or promise nothing.

#include <tuple>

#include <gtest/gtest.h>

#include "lacuna/sparse/cuda/backend.h"
#include "tests/devices/fixtures.h"
#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

// The simulator is slow, and its libraries have none of the faults that the large sizes are for.
int64_t on_hardware(int64_t large, int64_t small) {
  return simulator::is_installed() ? small : large;
}

Tensor misaligned(const Tensor& x) {
  return x.new_empty(x.numel() + 1).slice(0, 1).view(x.sizes()).copy_(x);
}

// These run on our own kernels, and on cuSPARSE.
class EitherProduct : public OnCuda, public testing::WithParamInterface<bool> {
 protected:
  EitherProduct() : before_(cuda::uses_cusparse().exchange(GetParam())) {}
  ~EitherProduct() override { cuda::uses_cusparse() = before_; }

 private:
  bool before_;
};
INSTANTIATE_TEST_SUITE_P(InCusparse, EitherProduct, testing::Bool(),
                         testing::PrintToStringParamName());

TEST_P(EitherProduct, EmptyOnesOverwriteWhatWasInMemory) {
  const DefaultDeviceGuard where(gpu(0));
  for (const auto& [rows, inner, width] :
       {std::tuple{3, 4, 2}, {3, 4, 1}, {0, 4, 2}, {3, 0, 2}, {3, 4, 0}}) {
    full(64, NAN);
    const Tensor x = ones({inner, width});
    EXPECT_TRUE(near(matmul(zeros({rows, inner}).to_sparse_csr(), x), zeros({rows, width})));
    EXPECT_TRUE(near(matmul(zeros({rows, inner}), x), zeros({rows, width})));
    const Tensor pattern = ones({rows, inner}).to_sparse_csr();
    EXPECT_TRUE(
        near(sampled_matmul(pattern, ones({rows, width}), x.t()), full({rows, inner}, width)));
  }
}

TEST_P(EitherProduct, TakeMisalignedViewsOfAnyWidth) {
  const Tensor host = skewed_matrix(9, 7, 40, kFloat).to_sparse_csr();
  const Tensor moved = host.to(gpu(0));
  const Tensor a = moved.with_values(misaligned(moved.values()));
  for (const int64_t width :
       {int64_t{1}, int64_t{3}, int64_t{31}, on_hardware(65536, 32), on_hardware(1 << 20, 70)}) {
    const Tensor x = randn({7, width});
    const Tensor y = randn({9, width}) / width;
    const Tensor there = misaligned(x.to(gpu(0)));
    EXPECT_TRUE(near(matmul(a, there), matmul(host, x), 1e-5)) << width;
    EXPECT_TRUE(near(sampled_matmul(a, misaligned(y.to(gpu(0))), there.t()),
                     sampled_matmul(host, y, x.t()), 1e-5))
        << width;
  }
}

TEST_P(EitherProduct, SkewedOnesGiveTheSameBitsEveryTime) {
  const DefaultDeviceGuard where(gpu(0));
  const int64_t size = on_hardware(20'000, 100);
  const Tensor a = skewed_matrix(size, size, 20 * size, kFloat).to_sparse_csr();
  for (const int64_t width : {1, 8, 64}) {
    const Tensor x = randn({size, width});
    const auto products = [&] {
      return cat({matmul(a, x).flatten(), matmul(a.t(), x).flatten(),
                  sampled_matmul(a, x, x.t()).values()});
    };
    const Tensor first = products();
    for (int i = 0; i < on_hardware(100, 2); ++i) ASSERT_TRUE(equal(products(), first)) << width;
  }
}

TEST_F(OnCuda, SparseProductsHaveTheCpusPatternAtAnyShape) {
  const int64_t size = on_hardware(4000, 50);
  const Tensor host = skewed_matrix(size, size, 10 * size);
  const Tensor expected = matmul(host, host);
  const Tensor tall = cat(
      {host, sparse_coo_tensor(zeros({2, 0}, kLong), zeros(0, kDouble), {int64_t{1} << 32, size})});
  for (const Tensor& left : {host, tall}) {
    const Tensor found = matmul(left.to(gpu(0)), host.to(gpu(0))).cpu();
    EXPECT_TRUE(equal(found.indices(), expected.indices()));
    EXPECT_TRUE(near(found.values(), expected.values()));
  }
}

TEST_F(OnCuda, TriangularSolvesFollowChangedValues) {
  const DefaultDeviceGuard where(gpu(0));
  const Tensor a = tensor({{1.0, 2.0}, {0.0, 4.0}}).to_sparse_csr();
  EXPECT_TRUE(holds(solve_triangular(a, tensor({3.0, 4.0})), {1, 1}));
  EXPECT_TRUE(holds(solve_triangular(a.mul_(2), tensor({3.0, 4.0})), {0.5, 0.5}));
}

TEST_F(OnCuda, HalfProductsOfLongRowsAreAccurate) {
  for (const DType dtype : {kHalf, kBFloat16}) {
    const Tensor a = rand({3, 5000}, dtype).to_sparse_csr();
    const Tensor x = rand({5000, 4}, dtype);
    const Tensor exact = matmul(a.to(kDouble), x.to(kDouble));
    const Tensor there = a.to(gpu(0));
    EXPECT_TRUE(near(matmul(there, x.to(gpu(0))), exact, 4e-3));
    EXPECT_TRUE(
        near(sampled_matmul(ones({3, 4}, gpu(0)).to_sparse(), there.to_dense(), x.to(gpu(0))),
             exact, 4e-3));
  }
}

}  // namespace

}  // namespace lacuna
