#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

using autograd::AutogradContext;
using autograd::Function;
using autograd::gradcheck;
using autograd::gradgradcheck;
using autograd::variable_list;

enum class Flaw : uint8_t { kNone, kWrongValue, kDetaches, kSavesIntermediate };

// x³, for dense and sparse tensors, with a backward that may be flawed.
struct Cube : Function<Cube> {
  static Tensor forward(AutogradContext* ctx, const Tensor& x, Flaw flaw) {
    ctx->save_for_backward({x, x * x});
    ctx->saved_data["flaw"] = static_cast<int>(flaw);
    return x * x * x;
  }
  static variable_list backward(AutogradContext* ctx, const variable_list& grads) {
    const auto flaw = static_cast<Flaw>(ctx->saved_data["flaw"].toInt());
    const variable_list saved = ctx->get_saved_variables();
    const Tensor x = flaw == Flaw::kDetaches ? saved[0].detach() : saved[0];
    const Tensor square = flaw == Flaw::kSavesIntermediate ? saved[1] : x * x;
    return {grads[0] * square * (flaw == Flaw::kWrongValue ? 2 : 3), {}};
  }
};

autograd::TensorFunction cube(Flaw flaw) {
  return [flaw](const variable_list& x) { return Cube::apply(x[0], flaw); };
}

// The identity, whose backward is right in value but has a wrong slope of its own.
struct WrongCurvature : Function<WrongCurvature> {
  static Tensor forward(AutogradContext* /*ctx*/, const Tensor& x) { return x; }
  static variable_list backward(AutogradContext* /*ctx*/, const variable_list& grads) {
    return {DoublesItsGradient::apply(grads[0])};
  }
  struct DoublesItsGradient : Function<DoublesItsGradient> {
    static Tensor forward(AutogradContext* /*ctx*/, const Tensor& x) { return x; }
    static variable_list backward(AutogradContext* /*ctx*/, const variable_list& grads) {
      return {grads[0] * 2};
    }
  };
};

TEST(Gradcheck, PassesARightDerivativeAndFailsAWrongOneInEveryLayout) {
  for (const Layout layout : {kStrided, kSparse, kSparseCsr, kSparseCsc}) {
    const Tensor x = leaf({{1, 5}, {2, 0}}, layout);
    EXPECT_TRUE(gradcheck(cube(Flaw::kNone), {x}));
    EXPECT_TRUE(gradgradcheck(cube(Flaw::kNone), {x}));
    EXPECT_FALSE(gradcheck(cube(Flaw::kWrongValue), {x}));
    EXPECT_FALSE(gradgradcheck(cube(Flaw::kWrongValue), {x}));
    EXPECT_TRUE(holds(x, {{1, 5}, {2, 0}}));
  }
}

TEST(Gradcheck, ReportsTheWorstElementBothValuesAndTheInput) {
  const auto f = [](const variable_list& x) {
    return x[0].sum() * Cube::apply(x[1], Flaw::kWrongValue);
  };
  const std::string report = gradcheck(f, {leaf(1), leaf({{1, 5}, {2, 0}}, kSparseCsc)}).report;
  for (const char* part : {"3 of 12 derivatives differ", "input 1 at [0, 1]", "SparseCsc",
                           "whose value there is 5", "analytical 50, numerical 75"}) {
    EXPECT_NE(report.find(part), std::string::npos) << report;
  }
}

TEST(Gradcheck, OnlyTheSecondOrderSeesAWrongSecondDerivative) {
  const auto f = [](const variable_list& x) { return WrongCurvature::apply(x[0]); };
  EXPECT_TRUE(gradcheck(f, {leaf({1, 2})}));
  EXPECT_FALSE(gradgradcheck(f, {leaf({1, 2})}));
}

TEST(Gradcheck, RefusesInputsThatItCannotJudge) {
  EXPECT_ERROR(gradcheck(cube(Flaw::kNone), {ones(1, requires_grad())}), "use Double");
  EXPECT_ERROR(gradcheck(cube(Flaw::kNone), {ones(1, kDouble)}), "nothing to check");
}

TEST(Function, ABackwardThatCannotBeDifferentiatedThrowsByName) {
  for (const Flaw flaw : {Flaw::kDetaches, Flaw::kSavesIntermediate}) {
    EXPECT_TRUE(gradcheck(cube(flaw), {leaf({2})}));
    EXPECT_ERROR(gradgradcheck(cube(flaw), {leaf({2})}),
                 "Cube: its backward cannot be differentiated");
  }
}

struct SumAndProduct : Function<SumAndProduct> {
  static variable_list forward(AutogradContext* ctx, const Tensor& a, const Tensor& b) {
    ctx->save_for_backward({a, b});
    return {a + b, a * b, a < b};
  }
  static variable_list backward(AutogradContext* ctx, const variable_list& grads) {
    const variable_list saved = ctx->get_saved_variables();
    return {grads[0] + grads[1] * saved[1],
            ctx->needs_input_grad(1) ? grads[0] + grads[1] * saved[0] : Tensor()};
  }
};

TEST(Function, HasSeveralOutputsOfWhichSomeGoUnused) {
  for (const int output : {0, 1}) {
    const auto f = [&](const variable_list& x) { return SumAndProduct::apply(x[0], x[1])[output]; };
    EXPECT_TRUE(gradgradcheck(f, {leaf({1, 2}), leaf({3, 4})}));
  }
  EXPECT_FALSE(SumAndProduct::apply(leaf(1), leaf(2))[2].requires_grad());
}

struct Probe : Function<Probe> {
  static Tensor forward(AutogradContext* ctx, const Tensor& x, bool takes_sparse) {
    ctx->set_takes_sparse_grads(takes_sparse);
    return x;
  }
  static variable_list backward(AutogradContext* /*ctx*/, const variable_list& grads) {
    return {grads[0], {}};
  }
};

TEST(Function, GetsSparseRowsOnlyIfItOptsIn) {
  for (const bool takes_sparse : {false, true}) {
    const Tensor table = leaf({{1}, {2}});
    embedding(Probe::apply(table, takes_sparse), tensor({1})).backward();
    EXPECT_EQ(table.grad().is_sparse(), takes_sparse);
  }
}

struct Misfit : Function<Misfit> {
  static Tensor forward(AutogradContext* ctx, const Tensor& x, int count) {
    ctx->saved_data["count"] = count;
    return x.sum();
  }
  static variable_list backward(AutogradContext* ctx, const variable_list& grads) {
    variable_list returned(ctx->saved_data["count"].toInt());
    returned[0] = grads[0];
    return returned;
  }
};

TEST(Function, GradientsThatDoNotFitAreErrorsInItsName) {
  EXPECT_ERROR(Misfit::apply(leaf({1, 2}), 1).backward(), "Misfit: backward returned 1 gradients");
  EXPECT_ERROR(Misfit::apply(leaf({1, 2}), 2).backward(),
               "Misfit: expected a gradient of shape [2]");
}

// Its backward takes x out of the graph in some way.
struct Leaky : autograd::Function<Leaky> {
  static Tensor forward(autograd::AutogradContext* ctx, const Tensor& x) {
    ctx->save_for_backward({x});
    return x * x;
  }
  static autograd::variable_list backward(autograd::AutogradContext* ctx,
                                          autograd::variable_list grads) {
    return {2 * grads[0] * escape(ctx->get_saved_variables()[0])};
  }

  static inline Tensor (*escape)(const Tensor&) = nullptr;
};

TEST(Function, EveryWayOutOfTheGraphIsNoticed) {
  const std::vector<Tensor (*)(const Tensor&)> escapes = {

      [](const Tensor& x) { return from_storage(x.storage(), x.sizes(), x.options()); },
      [](const Tensor& x) { return tensor(x); },
      [](const Tensor& x) { return autograd::grad({x.square().sum()}, {x})[0] / 2; }};
  for (size_t i = 0; i < escapes.size(); ++i) {
    Leaky::escape = escapes[i];
    const Tensor x = leaf({3});
    const Tensor slope =
        autograd::grad({Leaky::apply(x) + x * x}, {x}, {}, true, /*create_graph=*/true)[0];
    EXPECT_TRUE(holds(slope, {12}));
    EXPECT_ERROR(slope.backward(), "cannot be differentiated") << i;
  }
}

}  // namespace
}  // namespace lacuna
