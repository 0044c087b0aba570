#include <array>
#include <cmath>
#include <vector>

#include <gtest/gtest.h>

#include "lacuna/tensor/cpu/backend.h"
#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

// Without the instruction, this runs the same packing and the same loops around a plain dot
// product.
TEST(HalfProducts, AreExactSumsRoundedOnceWithAndWithoutDotProducts) {
  const bool before = cpu::uses_bfloat16_dots();
  const bool can_switch = before || cpu::active_isa() != cpu::Isa::kAvx512;
  for (const auto& [m, k, n] : {std::array<int64_t, 3>{2, 1, 3},
                                {19, 17, 70},
                                {17, 1031, 19},
                                {16, 5001, 16},
                                {270, 33, 20}}) {
    const Tensor a = randint(-9, 10, {m, k}, kDouble);
    const Tensor b = randint(-9, 10, {k, n}, kDouble);
    const Tensor exact = (a.unsqueeze(2) * b).sum(1);
    for (const auto& [dtype, in_pairs] :
         {std::pair{kHalf, false}, {kBFloat16, false}, {kBFloat16, can_switch}}) {
      cpu::uses_bfloat16_dots() = in_pairs;
      for (const Tensor& left : {a.to(dtype), a.to(dtype).t().contiguous().t()}) {
        for (const Tensor& right : {b.to(dtype), b.to(dtype).t().contiguous().t()})
          EXPECT_TRUE(equal(matmul(left, right), exact.to(dtype)))
              << a.sizes() << b.sizes() << dtype << in_pairs;
      }
    }
  }
  cpu::uses_bfloat16_dots() = before;
}

TEST(HalfElements, AreRoundedInRegistersAsOneAtATime) {
  const Tensor x =
      cat({randn(200) * randn(200).mul(20).exp(),
           tensor({NAN, HUGE_VALF, -0.0F, 1 + 0x1p-8F, 1 + 0x3p-8F, 3.4e38F}).repeat(4)});
  for (const DType dtype : {kHalf, kBFloat16}) {
    Numbers expected = numbers(x);
    for (double& each : expected)
      each = dtype == kHalf ? float{Half(static_cast<float>(each))}
                            : float{BFloat16(static_cast<float>(each))};
    EXPECT_TRUE(near(numbers(x.to(dtype)), expected, 0));
    EXPECT_TRUE(near(numbers(zeros(x.sizes(), dtype).add_(x)), expected, 0));
    EXPECT_TRUE(near(x.to(dtype) * 0.3, (x.to(dtype).to(kFloat) * 0.3).to(dtype), 0));
  }
}

TEST(Autocast, RoundsTheOperandsOfAProductButNotTheGradientsOfParameters) {
  for (const DType half : {kBFloat16, kHalf}) {
    const Tensor x = randn({2, 9, 20}).requires_grad_();
    const nn::Linear layer(20, 7);
    const Tensor g = randn({2, 9, 7}).to(half);
    const AutocastGuard precision(half);
    const Tensor y = layer(x);
    y.backward(g);

    const Tensor rows = x.detach().to(half).to(kDouble).view({18, 20});
    const Tensor weight = layer.weight.detach().to(half).to(kDouble);
    const Tensor upstream = g.to(kDouble).view({18, 7});
    EXPECT_EQ(y.dtype(), half);
    EXPECT_TRUE(
        near(y.view({18, 7}), matmul(rows, weight.t()) + layer.bias, half == kHalf ? 5e-4 : 4e-3));
    EXPECT_TRUE(near(layer.weight.grad(), matmul(upstream.t(), rows), 2e-6));
    EXPECT_TRUE(near(layer.bias.grad(), upstream.sum(0), 2e-6));
    EXPECT_TRUE(near(x.grad().view({18, 20}), matmul(upstream, weight), 2e-6));
  }
}

TEST(Autocast, GivesEachOperationItsDType) {
  const Tensor x = rand({4, 4});
  const Tensor h = x.to(kBFloat16);
  const Tensor s = x.to_sparse_csr();
  const Tensor labels = arange(4);
  const AutocastGuard precision(kBFloat16);
  for (const Tensor& y : {matmul(x, h), matmul(x, x[0]), bmm(x.unsqueeze(0), x.unsqueeze(0)),
                          linear(x, x, x), addmm(x, h, x), einsum("ij,jk->k", {x, h}), h.relu(),
                          h.amax(0), scaled_dot_product_attention(x, h, x)})
    EXPECT_EQ(y.dtype(), kBFloat16);
  for (const Tensor& y : {h.sum(),
                          h.mean(0),
                          h.prod(),
                          h.var(),
                          h.norm(),
                          h.logsumexp(0),
                          h.cumsum(0),
                          h.softmax(0),
                          layer_norm(h, 4, x[0], x[0]),
                          rms_norm(h, 4),
                          mse_loss(h, h),
                          mse_loss(h, h, {Reduction::kNone}),
                          cross_entropy(h, labels, {.weight = x[0]}),
                          binary_cross_entropy_with_logits(h, h),
                          matmul(s, h),
                          linear(h, s, x[0]),
                          aggregate(s, h, Reduce::kMax),
                          sampled_matmul(s, h, x),
                          einsum("ij,jk->ik", {s, h}),
                          scaled_dot_product_attention(h, h, x, s)})
    EXPECT_EQ(y.dtype(), kFloat);
  EXPECT_EQ(matmul(x.to(kDouble), x.to(kDouble)).dtype(), kDouble);
  EXPECT_EQ(matmul(labels, labels).dtype(), kLong);
  EXPECT_ERROR(matmul(x, x.to(kDouble)), "Float and Double");
  EXPECT_ERROR(AutocastGuard(kDouble), "not Double");
  {
    const AutocastGuard off(kFloat);
    EXPECT_EQ(matmul(x, x).dtype(), kFloat);
  }
  EXPECT_EQ(get_autocast_dtype(), kBFloat16);
}

TEST(Autocast, FollowsTheForwardPassInBackwardAndInACheckpoint) {
  const Tensor x = randn({5, 5}).requires_grad_();
  const auto f = [](const std::vector<Tensor>& in) { return matmul(in[0], in[0]).tanh().sum(); };
  const Tensor exact = f({x});
  const Tensor exact_slope = autograd::grad({exact}, {x}, {}, true)[0];
  std::vector<Tensor> losses;
  {
    const AutocastGuard precision(kBFloat16);
    EXPECT_TRUE(near(autograd::grad({exact}, {x})[0], exact_slope, 0));
    losses = {f({x}), autograd::checkpoint(f, {x})};
  }
  EXPECT_TRUE(
      near(autograd::grad({losses[1]}, {x})[0], autograd::grad({losses[0]}, {x}, {}, true)[0], 0));
  const auto curvature = [&](const Tensor& loss) {
    return autograd::grad({autograd::grad({loss}, {x}, {}, true, true)[0].sum()}, {x})[0];
  };
  EXPECT_TRUE(near(curvature(losses[0]), curvature(f({x})), 0.2));
}

TEST(Autocast, LeavesSolversExact) {
  const Tensor a = (eye(6) * 4 + 0.3).to_sparse_csr();
  const Tensor b = randn({6, 2});
  const Tensor expected = conjugate_gradient(a, b);
  const AutocastGuard precision(kHalf);
  EXPECT_TRUE(near(conjugate_gradient(a, b), expected, 0));
}

TEST(GradScaler, SavesGradientsThatHalfWouldLose) {
  const Tensor w = ones({1, 2}).requires_grad_();
  const auto loss = [&] {
    const AutocastGuard precision(kHalf);
    return linear(ones({2, 2}), w).sum() * 0x1p-30;
  };
  EXPECT_TRUE(holds(autograd::grad({loss()}, {w})[0], {{0, 0}}));
  optim::SGD optimizer({w}, {.lr = 0x1p28});
  optim::GradScaler scaler;
  scaler.scale(loss()).backward();
  scaler.unscale_(optimizer);
  EXPECT_TRUE(holds(w.grad(), {{0x1p-29, 0x1p-29}}));
  EXPECT_TRUE(scaler.step(optimizer));
  EXPECT_TRUE(holds(w, {{0.5, 0.5}}));
  EXPECT_ERROR(scaler.step(optimizer), "call update()");
}

TEST(GradScaler, SkipsAStepThatOverflowsAndAdjustsItsScale) {
  const Tensor table = ones({3, 1}).requires_grad_();
  optim::SGD optimizer({table}, {.lr = 0.25});
  optim::GradScaler scaler({.growth_interval = 2});
  const auto step = [&] {
    optimizer.zero_grad();
    scaler.scale(embedding(table, tensor({1})).to(kHalf).sum()).backward();
    const bool stepped = scaler.step(optimizer);
    scaler.update();
    return stepped;
  };
  EXPECT_FALSE(step());
  EXPECT_EQ(scaler.get_scale(), 32768);
  EXPECT_TRUE(step());
  const StateDict saved = scaler.state_dict();
  scaler = optim::GradScaler({.growth_interval = 2});
  scaler.load_state_dict(saved);
  EXPECT_TRUE(step());
  EXPECT_EQ(scaler.get_scale(), 65536);
  EXPECT_TRUE(holds(table, {{1.0}, {0.5}, {1.0}}));
  EXPECT_ERROR(scaler.update(), "must follow step()");
  EXPECT_ERROR(scaler.unscale_(optim::SGD({ones(1, kHalf).requires_grad_()})),
               "keep the parameters in Float");
}

}  // namespace
}  // namespace lacuna
