#include <gtest/gtest.h>

#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

using autograd::variable_list;

TEST(Hooks, SeeTheWholeGradientInOrderAndMayReplaceIt) {
  const Tensor x = leaf({1, 2});
  const Tensor y = x * 3;
  Numbers seen;
  y.register_hook([](const Tensor& g) { return g + 1; });
  const unsigned noting = y.register_hook([&](const Tensor& g) { seen = numbers(g); });
  x.register_hook([](const Tensor& g) { g.mul_(10); });

  (y + y).sum().backward({}, /*retain_graph=*/true);
  EXPECT_EQ(seen, (Numbers{3, 3}));
  EXPECT_TRUE(holds(x.grad(), {90, 90}));

  y.remove_hook(noting);
  y.sum().backward();
  EXPECT_EQ(seen, (Numbers{3, 3}));
  EXPECT_ERROR(y.remove_hook(noting), "has no hook");
}

TEST(Hooks, ChangeNoOtherGradientInPlace) {
  const Tensor a = leaf({1});
  const Tensor b = leaf({1});
  const Tensor given = tensor({1}, kDouble);
  a.register_hook([](const Tensor& g) { g.zero_(); });
  (a + b).backward(given);
  EXPECT_TRUE(holds(cat({a.grad(), b.grad(), given}), {0, 1, 1}));
}

TEST(Hooks, GetSparseRowsOnlyIfTheyOptIn) {
  for (const bool opts_in : {false, true}) {
    const Tensor table = ones({3, 1}, requires_grad());
    table.register_hook([&](const Tensor& g) { EXPECT_EQ(g.is_sparse(), opts_in); }, opts_in);
    embedding(table, tensor({1})).backward();
    EXPECT_EQ(table.grad().is_sparse(), opts_in);
  }
}

TEST(Hooks, ThatThrowOrMisfitLeaveEveryGradientAsItWas) {
  const Tensor x = leaf({1, 2});
  const Tensor y = x * 2;
  y.retain_grad();
  x.register_hook([](const Tensor& g) { return g.sum(); });
  EXPECT_ERROR(y.sum().backward(), "hook: expected a gradient of shape [2]");
  EXPECT_FALSE(x.grad().defined() || y.grad().defined());
}

TEST(RetainGrad, AddsUpAsALeafDoesAndFollowsAnInPlaceChange) {
  const Tensor x = leaf({{1, 0}, {2, 3}}, kSparseCsc);
  const Tensor y = x * 2;
  y.retain_grad();
  y.mul_(5);
  for (int pass = 0; pass < 2; ++pass) y.square().sum().backward({}, /*retain_graph=*/true);
  EXPECT_TRUE(holds(y.grad(), {{40, 0}, {80, 120}}));
  EXPECT_EQ(y.grad().layout(), kSparseCsc);
}

struct Implicit : autograd::Function<Implicit> {
  static Tensor forward(autograd::AutogradContext* ctx, const Tensor& x) {
    ctx->save_for_backward({x});
    return x.sin();
  }
  static variable_list backward(autograd::AutogradContext* ctx, const variable_list& grads) {
    const AutoGradMode recording(true);
    const Tensor x = ctx->get_saved_variables()[0].detach().requires_grad_();
    x.sin().backward(grads[0]);
    return {x.grad()};
  }
};

TEST(Backward, MayRunInsideBackward) {
  const Tensor x = leaf({0, 1});
  Implicit::apply(x * 2).sum().backward();
  EXPECT_TRUE(near(x.grad(), 2 * (x * 2).cos()));
  EXPECT_ERROR(
      autograd::jvp([](const variable_list& v) { return Implicit::apply(v[0]); }, {x}, {x}),
      "Implicit");
}

TEST(Anomalies, NameTheOperationThatMadeTheFirstNaN) {
  const Tensor x = leaf({0, 4});
  EXPECT_NO_THROW((-x).log());
  const autograd::DetectAnomalyGuard detecting;
  EXPECT_ERROR((-x).log().exp(), "log: it made the first NaN");
  EXPECT_ERROR(x.detach().clone().div_(0), "div_: it made");
  EXPECT_ERROR(x.square().sqrt().sum().backward(), "square: its derivative made the first NaN");
  EXPECT_ERROR(Implicit::apply(x + HUGE_VAL), "Implicit: it made");
  EXPECT_NO_THROW((x + full(2, NAN)).exp().sum());
}

}  // namespace

}  // namespace lacuna
