#include <gtest/gtest.h>

#include "tests/devices/fixtures.h"
#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

TEST_F(OnCuda, EveryWayToMakeATensorTakesADevice) {
  const Device d = gpu(1);
  const Tensor host = tensor({{1.0, 0.0}, {2.0, 3.0}});
  const Tensor index = tensor({0, 1});
  for (const Tensor& x : {empty(0, d),
                          zeros(2, d),
                          ones(2, d),
                          full(2, 7, d),
                          arange(3, d),
                          eye(2, d),
                          rand(2, d),
                          randn(2, d),
                          randint(5, 2, d),
                          randperm(4, d),
                          tensor({{1, 2}}, d),
                          tensor(std::vector{1.5}, d),
                          tensor(host, d),
                          tensor(host.to_sparse(), d),
                          zeros_like(host, d),
                          ones_like(host.to_sparse_csc(), d),
                          host.new_zeros(1, d),
                          from_storage(ones(4, d).storage(), {2, 2}),
                          sparse_coo_tensor(stack({index, index}), ones(2), {2, 2}, d),
                          sparse_csr_tensor(tensor({0, 1, 2}), index, ones(2), {2, 2}, d)}) {
    EXPECT_EQ(x.device(), d);
  }
}

TEST_F(OnCuda, NewAndLikeInheritUnlessTold) {
  const Tensor x = ones(2, device(gpu(1)).dtype(kShort));
  for (const Tensor& y : {x.new_empty(1), x.new_zeros(1), x.new_ones(1), x.new_full(1, 2.5),
                          x.new_tensor({1.5}), zeros_like(x), full_like(x, 2), tensor(x)}) {
    EXPECT_EQ(y.device(), gpu(1));
    EXPECT_EQ(y.dtype(), kShort);
  }
  EXPECT_EQ(x.new_zeros(1, kDouble).device(), gpu(1));
  EXPECT_EQ(zeros_like(x, kCPU).dtype(), kShort);
  EXPECT_EQ(x.to(kDouble).device(), gpu(1));
}

TEST_F(OnCuda, AStorageIsViewedAndNotCopied) {
  const Tensor x = arange(6.0, gpu(1));
  const Tensor view = from_storage(x.storage(), {2}, {2}, 1);
  x.mul_(10);
  EXPECT_TRUE(holds(view, {10, 30}));
  EXPECT_ERROR(from_storage(x.storage(), {7}), "does not fit in 24 bytes");
  EXPECT_ERROR(from_storage(x.storage(), {2}, kCPU), "different devices");
}

TEST_F(OnCuda, EveryDTypeAndLayoutMovesBetweenDevices) {
  for (const DType dtype : kAllDTypes) {
    for (const Layout layout : {kStrided, kSparse, kSparseCsr, kSparseCsc}) {
      const Tensor x = in_layout(tensor({{1, 0}, {1, 1}}, dtype), layout).to(gpu(1)).to(gpu(2));
      EXPECT_EQ(x.dtype(), dtype);
      EXPECT_EQ(x.layout(), layout);
      EXPECT_EQ(x.is_signed(), dtype != kBool && dtype != kByte);
      EXPECT_TRUE(holds((x * x).t(), {{1, 1}, {0, 1}}));
    }
  }
}

TEST_F(OnCuda, MovingIsDifferentiable) {
  const auto round_trip = [](const std::vector<Tensor>& x) {
    return x[0].to(gpu(1)).square().to(gpu(2)).cpu();
  };
  for (const Layout layout : {kStrided, kSparse, kSparseCsr, kSparseCsc}) {
    EXPECT_TRUE(autograd::gradgradcheck(round_trip, {leaf({{1, 0}, {2, 3}}, layout)}));
  }
}

TEST_F(OnCuda, MixingDevicesIsAnErrorThatNamesBoth) {
  const Tensor here = eye(2);
  const Tensor there = eye(2, gpu(0));
  const std::vector<std::function<Tensor()>> mixes = {
      [&] { return here + there; },
      [&] { return here.sum() * there; },
      [&] { return here.clone().add_(there); },
      [&] { return where(here > 0, there, 0); },
      [&] { return matmul(here, there); },
      [&] { return matmul(here.to_sparse_csr(), there); },
      [&] { return here.to_sparse() + there.to_sparse(); },
      [&] { return cat({here, there}); },
      [&] { return embedding(there, arange(2)); },
      [&] { return there.index_select(0, arange(2)); },
      [&] { return cross_entropy(there, arange(2)); }};
  for (const auto& mix : mixes) {
    EXPECT_ERROR(mix(), "cpu");
    EXPECT_ERROR(mix(), "cuda:0");
  }
}

TEST_F(OnCuda, ASeedGivesTheSameNumbersOnEveryDevice) {
  const auto draw = [](Device d) {
    manual_seed(5);
    return cat({rand(7, d), randn(7, d), randint(100, 7, d), randperm(7, d)});
  };
  EXPECT_TRUE(near(draw(gpu(1)), draw(kCPU), 1e-5));
}

TEST(Generator, ItsStateIsAByteTensorOnTheCpuThatRestoresIt) {
  const Generator generator(3);
  rand(5, generator);
  const Tensor state = generator.get_state();
  const Tensor next = randn(9, generator);
  EXPECT_TRUE(state.is_cpu() && state.dtype() == kByte);

  const Generator other;
  other.set_state(state);
  EXPECT_TRUE(equal(randn(9, other), next));
  EXPECT_ERROR(other.set_state(state.to(kInt)), "16 Byte elements");
}

TEST(Meta, RunsADenseModelThatNoMemoryCouldHold) {
  const DefaultDeviceGuard where(kMeta);
  constexpr int64_t kWide = int64_t{1} << 22;
  const Tensor table = randn({kWide, kWide}, requires_grad());
  const Tensor weight = randn({10, kWide}, requires_grad());
  const Tensor hidden = dropout(embedding(table, randint(kWide, kWide)).relu());

  cross_entropy(linear(hidden, weight), randint(10, kWide)).backward();
  optim::Adam({table, weight}).step();

  EXPECT_TRUE(table.grad().is_meta());
  EXPECT_EQ(table.grad().sizes(), table.sizes());
  EXPECT_EQ(weight.grad().sizes(), weight.sizes());
}

TEST(Meta, ThrowsForWhatNeedsData) {
  const Tensor x = ones({2, 2}).to(kMeta);
  EXPECT_ERROR(x.sum().item(), "only a shape");
  EXPECT_ERROR(x.cpu(), "only a shape");
  EXPECT_ERROR(x.data_ptr(), "only a shape");
  EXPECT_ERROR(x.nonzero(), "only a shape");
  EXPECT_ERROR(x.to_sparse(), "only a shape");
  EXPECT_EQ(testing::PrintToString(x), "tensor(..., size=[2, 2], device=meta)");
}

}  // namespace

}  // namespace lacuna
