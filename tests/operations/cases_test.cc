#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include <gtest/gtest.h>

#include "lacuna/testing.h"
#include "tests/operations/forms.h"
#include "tests/operations/plain.h"
#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

using autograd::variable_list;
using enum Form::Entries;

constexpr Form kDenseForms[] = {
    {"dense", kStrided}, {"view", kStrided, 3, true}, {"empty", kStrided, 0}};
constexpr Form kSparseForms[] = {{"coo", kSparse},
                                 {"csr", kSparseCsr},
                                 {"csc", kSparseCsc},
                                 {"view", kSparseCsr, 3, true},
                                 {"empty", kSparseCsr, 0},
                                 {"no_entries", kSparseCsc, 3, false, kNone},
                                 {"one_entry", kSparse, 3, false, kOne},
                                 {"stored_zeros", kSparseCsc, 3, false, kSomeZero}};

struct Trial {
  friend std::ostream& operator<<(std::ostream& out, const Trial& trial) {
    return out << trial.op.name << '_' << trial.form.name;
  }

  Case op;
  Form form;
};

void add_trials(std::vector<Trial>& trials, std::span<const Form> forms,
                std::vector<Case> (*cases)(const Sizes&)) {
  for (const Form& form : forms) {
    for (const Case& op : cases({.m = form.m})) trials.push_back({op, form});
  }
}

std::vector<Trial> differentiable_trials() {
  std::vector<Trial> trials;
  add_trials(trials, kDenseForms, dense_cases);
  add_trials(trials, kSparseForms, sparse_cases);
  return trials;
}

std::vector<Trial> all_trials() {
  std::vector<Trial> trials = differentiable_trials();
  add_trials(trials, kDenseForms, value_cases);
  add_trials(trials, kSparseForms, sparse_value_cases);
  return trials;
}

class Operation : public testing::TestWithParam<Trial> {
 protected:
  void SetUp() override { inputs = draw_arguments(op, GetParam().form); }

  bool is_at_a_kink() const {
    return (op.traits & kKinkAtZero) && GetParam().form.entries == kSomeZero;
  }

  // The result for converted inputs, and then the gradients of a fixed weighted sum of it.
  variable_list evaluate(Tensor (*convert)(const Tensor&), bool create_graph = false) const {
    variable_list leaves;
    for (const Tensor& x : inputs) leaves.push_back(convert(x.detach()).requires_grad_());
    variable_list results = {op(leaves)};
    const Tensor y = results[0].to_dense();
    if (!y.requires_grad() || is_at_a_kink()) return results;
    const Tensor weights = arange(y.numel(), y.options()).cos().view(y.sizes());
    for (const Tensor& grad : autograd::grad({y}, leaves, {weights}, true, create_graph, true)) {
      const size_t i = results.size() - 1;
      const Tensor whole = grad.defined() ? grad : zeros_like(leaves[i]);
      if (leaves[i].is_sparse()) {
        EXPECT_EQ(whole.layout(), leaves[i].layout());
        EXPECT_TRUE(equal(whole.indices(), leaves[i].indices()));
      }
      results.push_back(inputs[i].is_sparse() ? whole.sparse_mask(inputs[i]) : whole);
    }
    return results;
  }

  void expect_as_usual(const variable_list& results, double tolerance) const {
    const variable_list usual = evaluate([](const Tensor& x) { return x; });
    ASSERT_EQ(results.size(), usual.size());
    for (size_t i = 0; i < usual.size(); ++i)
      EXPECT_TRUE(near(results[i], usual[i], tolerance)) << i;
  }

  void expect_jvp_matches_differences() const {
    constexpr double kStep = 1e-6;
    variable_list tangents;
    for (const Tensor& x : inputs) tangents.push_back(randn_like(x));
    const auto moved = [&](double step) {
      variable_list points;
      for (size_t i = 0; i < inputs.size(); ++i) points.push_back(inputs[i] + step * tangents[i]);
      return op(points);
    };
    EXPECT_TRUE(near(std::get<1>(autograd::jvp(op, inputs, tangents)),
                     (moved(kStep) - moved(-kStep)) / (2 * kStep), 1e-6));
  }

  const Case& op = GetParam().op;
  variable_list inputs;
};

class Value : public Operation {};

INSTANTIATE_TEST_SUITE_P(, Operation, testing::ValuesIn(differentiable_trials()), AsPrinted());
INSTANTIATE_TEST_SUITE_P(, Value, testing::ValuesIn(all_trials()), AsPrinted());

TEST_P(Value, MatchesItsReference) {
  const Tensor result = op(inputs);

  EXPECT_EQ(result.sizes(), IntArrayRef(op.result_sizes));
  if (!op.reference) return;
  Dims index(op.result_sizes.size(), 0);
  std::array<Plain, 3> plain;
  for (size_t i = 0; i < inputs.size(); ++i) plain.at(i) = Plain(inputs[i], &index);
  Numbers expected;
  for (int64_t position = 0; position < product(op.result_sizes); ++position) {
    for (int64_t dim = std::ssize(index), rest = position; dim-- > 0; rest /= op.result_sizes[dim])
      index[dim] = rest % op.result_sizes[dim];
    const auto at = [&](size_t dim) {
      return dim < index.size() ? static_cast<int>(index[dim]) : 0;
    };
    expected.push_back(op.reference(plain[0], plain[1], plain[2], at(0), at(1), at(2), at(3)));
  }
  EXPECT_TRUE(near(numbers(result), expected, 1e-11));
}

TEST_P(Operation, HasRightDerivatives) {
  if (is_at_a_kink()) {
    EXPECT_NO_THROW(op(inputs).sum().backward());
    return;
  }
  EXPECT_THAT(op, PassesGradcheck(inputs));
  EXPECT_THAT(op, PassesGradgradcheck(inputs));
  expect_jvp_matches_differences();
}

TEST_P(Operation, KeepsAHalfType) {
  variable_list halves;
  for (const Tensor& x : inputs) halves.push_back(x.detach().to(kHalf).requires_grad_());
  const Tensor result = op(halves);
  EXPECT_EQ(result.dtype(), kHalf);
  if (result.requires_grad()) result.sum().backward();
}

TEST_P(Operation, GivesTheSameHoweverItIsComputed) {
  {
    SCOPED_TRACE("with composed instead of fused derivatives");
    expect_as_usual(evaluate([](const Tensor& x) { return x; }, /*create_graph=*/true), 1e-13);
  }
  if (!(op.traits & kRandom)) {
    SCOPED_TRACE("in Float");
    expect_as_usual(evaluate([](const Tensor& x) { return x.to(kFloat); }), 1e-5);
  }
  if (!(op.traits & kOfStored)) {
    SCOPED_TRACE("on contiguous dense tensors");
    expect_as_usual(evaluate([](const Tensor& x) { return x.to_dense().clone(); }), 1e-12);
  }
}

}  // namespace

}  // namespace lacuna
