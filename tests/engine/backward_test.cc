#include <thread>
#include <vector>

#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

using autograd::AutogradContext;
using autograd::variable_list;

TEST(Backward, FreesWhatWasSavedUnlessTheGraphIsRetained) {
  const Tensor x = leaf({3});
  const Tensor y = x * x;
  y.backward({}, /*retain_graph=*/true);
  y.backward();
  EXPECT_TRUE(holds(x.grad(), {12}));
  EXPECT_ERROR(y.backward(), "retain_graph");
}

TEST(Backward, CreateGraphGivesDerivativesOfAnyOrder) {
  const Tensor x = leaf(2);
  Tensor y = x.pow(4);
  for (const int expected : {32, 48, 48, 24}) {
    y = autograd::grad({y}, {x}, {}, true, /*create_graph=*/true)[0];
    EXPECT_TRUE(holds(y, expected));
  }
  EXPECT_FALSE(x.grad().defined());
}

TEST(Backward, GradReachesIntermediatesAndNamesUnusedInputs) {
  const Tensor x = leaf(2);
  const Tensor unused = leaf(1);
  const Tensor h = x * 3;
  const variable_list grads =
      autograd::grad({h * h}, {h, x, unused}, {}, true, false, /*allow_unused=*/true);
  EXPECT_TRUE(holds(grads[0], 12));
  EXPECT_TRUE(holds(grads[1], 36));
  EXPECT_FALSE(grads[2].defined());
  EXPECT_ERROR(autograd::grad({h}, {x, unused}), "do not depend on input 1");
}

TEST(Backward, RefusesWhatItCannotStartFrom) {
  const Tensor x = leaf({1, 2});
  EXPECT_ERROR(x.exp().backward(), "take its sum() first");
  EXPECT_ERROR(x.exp().backward(ones(3)), "expected a gradient of shape [2]");
  EXPECT_ERROR(ones(1).backward(), "does not require a gradient");
  EXPECT_ERROR(ones(1, kLong).requires_grad_(), "only floating-point");
}

TEST(Backward, NoGradGuardRecordsNothingOnItsOwnThreadAlone) {
  const Tensor x = leaf(1);
  {
    const NoGradGuard no_grad;
    EXPECT_FALSE((x * 2).requires_grad());
    std::thread([&] { EXPECT_TRUE(GradMode::is_enabled()); }).join();
  }
  EXPECT_TRUE((x * 2).requires_grad());
  EXPECT_FALSE((x.detach() * 2).requires_grad());
}

TEST(Backward, NoticesASavedValueChangedThroughAnyView) {
  const Tensor x = leaf({1, 2});
  const Tensor factor = ones(2, kDouble);
  const Tensor y = (x * factor).sum();
  factor[0] = 5;
  EXPECT_ERROR(y.backward(), "mul: a tensor of shape [2] that it saved");

  const Tensor a = eye(2, kDouble).to_sparse_csr();
  const Tensor z = matmul(a, x).sum();
  a.t().values().mul_(2);
  EXPECT_ERROR(z.backward(), "changed in place");
}

TEST(Backward, IsNotFooledByIdsChangedAfterALookup) {
  const Tensor table = leaf({{1}, {2}});
  const Tensor ids = tensor({0});
  const Tensor y = embedding(table, ids);
  ids.fill_(1);
  y.backward();
  EXPECT_TRUE(holds(table.grad(), {{1}, {0}}));
}

TEST(Backward, ChangesNoLeafIfANodeThrows) {
  const Tensor early = leaf(1);
  const Tensor late = leaf(1);
  (late * 7).backward();
  const Tensor saved = ones({}, kDouble);
  const Tensor broken = early * saved;
  saved.add_(1);
  EXPECT_ERROR((broken + late * 2).backward(), "changed in place");
  EXPECT_FALSE(early.grad().defined());
  EXPECT_TRUE(holds(late.grad(), 7));
  EXPECT_TRUE(GradMode::is_enabled());
}

struct Log : autograd::Function<Log> {
  static Tensor forward(AutogradContext* ctx, const Tensor& x, int label) {
    ctx->saved_data["label"] = label;
    return x;
  }
  static variable_list backward(AutogradContext* ctx, const variable_list& grads) {
    order.push_back(ctx->saved_data["label"].toInt());
    return {grads[0], {}};
  }
  static inline std::vector<int64_t> order;
};

TEST(Backward, RunsTheLatestNodeFirstAndOnlyThoseNeeded) {
  const Tensor x = leaf(1);
  const Tensor w = leaf(1);
  const Tensor first = Log::apply(x, 1);
  const Tensor second = Log::apply(w, 2);
  const Tensor total = Log::apply(x, 3) + first + second;
  total.backward({}, true);
  autograd::grad({total}, {w});
  EXPECT_EQ(Log::order, (std::vector<int64_t>{3, 2, 1, 2}));
}

TEST(Backward, AGraphOfFiveMillionNodesRunsAndIsDestroyedOnTheDefaultStack) {
  constexpr int kNodes = kIsSanitized ? 300'000 : 5'000'000;
  const Tensor x = ones({}, device(kCPU).requires_grad(true));
  Tensor y = x;
  for (int i = 0; i < kNodes; ++i) y = y + x;
  y.backward({}, /*retain_graph=*/true);
  y = Tensor();
  EXPECT_TRUE(holds(x.grad(), kNodes + 1));
}

TEST(Backward, AGradientThatRefersToItsLeafDoesNotKeepItAlive) {
  float memory = 2;
  bool released = false;
  {
    const Tensor x = from_blob(&memory, {}, [&](void*) { released = true; }).requires_grad_();
    x.pow(3).backward({}, true, /*create_graph=*/true);
    EXPECT_TRUE(x.grad().requires_grad());
  }
  EXPECT_TRUE(released);
}

}  // namespace
}  // namespace lacuna
