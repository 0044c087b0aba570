#include "tests/autograd/cases.h"

#include <algorithm>
#include <ostream>

#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

using autograd::variable_list;

// How the arguments of a case are stored.
struct Form {
  const char* name;
  Layout layout;
  bool is_view = false;
  double density = 0.55;
};

constexpr Form kDenseForms[] = {{"dense", kStrided}, {"view", kStrided, true}};
constexpr Form kSparseForms[] = {{"coo", kSparse},
                                 {"csr", kSparseCsr},
                                 {"csc", kSparseCsc},
                                 {"view", kSparseCsr, true},
                                 {"no_entries", kSparseCsc, false, 0}};

struct Trial {
  friend std::ostream& operator<<(std::ostream& out, const Trial& trial) {
    return out << trial.op->name << '_' << trial.form.name;
  }

  const Case* op;
  Form form;
};

std::vector<Trial> all_trials() {
  std::vector<Trial> trials;
  for (const Case& op : all_cases()) {
    if (std::ranges::count(op.arguments, Argument::Kind::kSparse, &Argument::kind) > 0) {
      for (const Form& form : kSparseForms) trials.push_back({&op, form});
    } else {
      for (const Form& form : kDenseForms) trials.push_back({&op, form});
    }
  }
  return trials;
}

Tensor draw(const Argument& argument, const Form& form) {
  const auto arranged = [&](const Tensor& x) { return form.is_view ? scattered(x) : x; };
  const Tensor magnitudes = rand(argument.sizes, kDouble) + 0.3;
  if (argument.kind == Argument::Kind::kPositive) return arranged(magnitudes);
  const Tensor dense = magnitudes * sign(randn(argument.sizes));
  if (argument.kind == Argument::Kind::kDense) return arranged(dense);

  Dims mask_sizes = argument.sizes;
  std::fill(mask_sizes.begin() + 2, mask_sizes.end(), 1);
  const Tensor mask = rand(mask_sizes) < form.density;
  if (mask.size(0) > 1) mask[randint(mask.size(0), {}).item<int64_t>()] = false;  // an empty row
  const Tensor sparse = in_layout((dense * mask).to_sparse(2), form.layout);
  return sparse.with_values(arranged(sparse.values()));
}

class Operation : public testing::TestWithParam<Trial> {
 protected:
  void SetUp() override {
    for (const Argument& argument : op.arguments) {
      inputs.push_back(draw(argument, GetParam().form).requires_grad_());
    }
  }

  // The result for converted inputs, and then the gradients of a fixed weighted sum of it.
  variable_list evaluate(Tensor (*convert)(const Tensor&), bool create_graph = false) const {
    variable_list leaves;
    for (const Tensor& x : inputs) leaves.push_back(convert(x.detach()).requires_grad_());
    variable_list results = {op.apply(leaves)};
    const Tensor y = results[0].to_dense();
    const Tensor weights = arange(y.numel(), y.options()).cos().view(y.sizes());
    for (const Tensor& grad : autograd::grad({y}, leaves, {weights}, true, create_graph, true)) {
      const Tensor& x = inputs[results.size() - 1];
      const Tensor whole = grad.defined() ? grad : zeros_like(x);
      results.push_back(x.is_sparse() ? whole.to(x.device()).sparse_mask(x) : whole);
    }
    return results;
  }

  void expect_as_usual(const variable_list& results, double tolerance) const {
    const variable_list usual = evaluate([](const Tensor& x) { return x; });
    for (size_t i = 0; i < usual.size(); ++i)
      EXPECT_TRUE(near(results[i], usual[i], tolerance)) << i;
  }

  const Case& op = *GetParam().op;
  variable_list inputs;
};
INSTANTIATE_TEST_SUITE_P(, Operation, testing::ValuesIn(all_trials()), AsPrinted());

TEST_P(Operation, PassesGradcheckAndGradgradcheck) {
  const auto first_order = autograd::gradcheck(op.apply, inputs);
  EXPECT_TRUE(first_order) << first_order;
  const auto second_order = autograd::gradgradcheck(op.apply, inputs);
  EXPECT_TRUE(second_order) << second_order;
}

TEST_P(Operation, GivesTheSameHoweverItIsComputed) {
  {
    SCOPED_TRACE("with composed instead of fused derivatives");
    expect_as_usual(evaluate([](const Tensor& x) { return x; }, /*create_graph=*/true), 1e-13);
  }
  if (op.name.find("dropout") == std::string::npos) {  // each dtype draws its own mask
    SCOPED_TRACE("in Float");
    expect_as_usual(evaluate([](const Tensor& x) { return x.to(kFloat); }), 1e-5);
  }
  if (op.twin == Twin::kSame) {
    SCOPED_TRACE("on contiguous dense tensors");
    expect_as_usual(evaluate([](const Tensor& x) { return x.to_dense().clone(); }), 1e-13);
  }
}

}  // namespace
}  // namespace lacuna
