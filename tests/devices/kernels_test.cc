// Kernels divide their work by shape. These shapes lie on both sides of each division, and the CPU
// in double is the reference.

#include <functional>
#include <vector>

#include <gtest/gtest.h>

#include "tests/devices/fixtures.h"
#include "tests/support/expect.h"

namespace lacuna {
namespace {

using Formula = std::function<Tensor(const std::vector<Tensor>&)>;

class Kernels : public OnCuda {
 protected:
  // Compares the result, and the gradient of each real argument.
  static void expect_as_on_cpu(const std::vector<Tensor>& arguments, const Formula& formula) {
    const auto run = [&](Device device, DType dtype) {
      std::vector<Tensor> all;
      all.reserve(arguments.size() + 1);
      for (const Tensor& x : arguments)
        all.push_back(x.is_floating_point() ? x.to(dtype).to(device).detach().requires_grad_()
                                            : x.to(device));
      const Tensor y = formula(all).to_dense();
      y.backward(arange(y.numel(), dtype).cos().view(y.sizes()).to(device));
      for (Tensor& x : all) x = x.grad().defined() ? x.grad() : zeros(1);
      all.push_back(y);
      return all;
    };
    const std::vector<Tensor> expected = run(kCPU, kDouble);
    const std::vector<Tensor> found = run(gpu(0), kFloat);
    for (size_t i = 0; i < found.size(); ++i) EXPECT_TRUE(near(found[i], expected[i], 2e-4)) << i;
  }

  // Empty rows, short ones, and ones that hold whole chunks and bands of entries.
  static Tensor ragged_matrix() {
    const Tensor lengths = tensor({0, 1, 3, 130, 0, 31, 33, 2500, 128, 7, 1100, 0});
    return where(rand({12, 2500}).argsort(1) < lengths.unsqueeze(1), randn({12, 2500}), 0)
        .to_sparse_csr();
  }
};

TEST_F(Kernels, ReduceRowsAndColumnsOfAnyLength) {
  for (const Dims& sizes :
       {Dims{3, 70'001}, Dims{9001, 3}, Dims{300, 130}, Dims{37, 40}, Dims{5, 2052}}) {
    SCOPED_TRACE(sizes[0]);
    const Tensor x = randn(sizes);
    for (const int64_t dim : {0, 1}) {
      expect_as_on_cpu({x}, [=](const auto& a) { return a[0].mean(dim) + a[0].amax(dim); });
    }
    expect_as_on_cpu({x, randn(sizes)}, [](const auto& a) { return mse_loss(a[0], a[1]); });
    EXPECT_TRUE(equal(std::get<1>(x.to(gpu(0)).topk(3, 1)).cpu(), std::get<1>(x.topk(3, 1))));
  }
}

TEST_F(Kernels, NormaliseRowsOfAnyLength) {
  for (const int64_t length : {2, 7, 40, 128, 515, 1024, 2100, 9001}) {
    SCOPED_TRACE(length);
    const Tensor x = randn({5, length});
    expect_as_on_cpu({x},
                     [](const auto& a) { return softmax(a[0], 1) * 10 + log_softmax(a[0], 1); });
    expect_as_on_cpu({x, randint(0, length, {5})},
                     [](const auto& a) { return cross_entropy(a[0], a[1]); });
    if (length > 2)
      expect_as_on_cpu({x}, [=](const auto& a) { return layer_norm(a[0], {length}); });
  }
}

TEST_F(Kernels, TransposeMatricesOfAnySize) {
  for (const Dims& sizes : {Dims{1, 70, 33}, Dims{3, 64, 128}, Dims{2, 17, 129}}) {
    for (const DType dtype : {kBool, kBFloat16, kFloat, kDouble}) {
      const Tensor x = randint(0, 3, sizes).to(dtype);
      EXPECT_TRUE(equal(x.to(gpu(0)).transpose(1, 2).contiguous().cpu(), x.transpose(1, 2)));
    }
  }
}

TEST_F(Kernels, MultiplyRaggedRowsAtAnyWidth) {
  const Tensor matrix = ragged_matrix();
  for (const int64_t width : {1, 4, 7, 16, 40, 64, 132}) {
    SCOPED_TRACE(width);
    expect_as_on_cpu({matrix, randn({2500, width}) / 8},
                     [](const auto& a) { return matmul(a[0], a[1]); });
  }
  expect_as_on_cpu({matrix}, [](const auto& a) { return softmax(a[0], 1) * 100; });
  expect_as_on_cpu({matrix}, [](const auto& a) { return log_softmax(a[0], 0); });
}

TEST_F(Kernels, ReduceRaggedBags) {
  const Tensor matrix = ragged_matrix();
  for (const Reduce mode : {Reduce::kSum, Reduce::kMean, Reduce::kMax}) {
    expect_as_on_cpu(
        {randn({2500, 20}), matrix.col_indices(), matrix.crow_indices()}, [=](const auto& a) {
          return embedding_bag(a[0], a[1], a[2], {.mode = mode, .include_last_offset = true});
        });
  }
}

}  // namespace
}  // namespace lacuna
