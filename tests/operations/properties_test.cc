// Rules of the design that hold for every row of the operation table.

#include <cmath>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "tests/operations/forms.h"
#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

using autograd::variable_list;
using enum Form::Entries;

constexpr Form kPlain = {"csr", kSparseCsr};

std::string name_of(const testing::TestParamInfo<Case>& info) { return info.param.name; }

Tensor stored_numbers(const Tensor& x) { return x.is_sparse() ? x.detach().values() : x.detach(); }

Tensor with_numbers(const Tensor& x, const Tensor& numbers) {
  return x.is_sparse() ? x.detach().with_values(numbers) : numbers;
}

// The gradient of each input, dense, for weights on the numbers that the result stores.
variable_list gradients(const Tensor& y, const variable_list& inputs, const Tensor& weights,
                        bool create_graph) {
  variable_list grads = y.requires_grad() ? autograd::grad({y}, inputs, {with_numbers(y, weights)},
                                                           true, create_graph, true)
                                          : variable_list(inputs.size());
  for (size_t i = 0; i < grads.size(); ++i)
    grads[i] = (grads[i].defined() ? grads[i] : zeros_like(inputs[i])).detach().to_dense();
  return grads;
}

class EveryOperation : public testing::TestWithParam<Case> {
 protected:
  const Case& op = GetParam();
};
class EverySparseOperation : public EveryOperation {};

INSTANTIATE_TEST_SUITE_P(, EveryOperation, testing::ValuesIn(dense_cases() + sparse_cases()),
                         name_of);
INSTANTIATE_TEST_SUITE_P(, EverySparseOperation, testing::ValuesIn(sparse_cases()), name_of);

bool shares_memory(const Tensor& a, const Tensor& b) {
  return stored_numbers(a).storage() == stored_numbers(b).storage();
}

// For each argument whether the result shares its memory, and then whether it takes a write.
std::vector<bool> sharing(const Case& op, const variable_list& inputs) {
  const NoGradGuard no_grad;
  const Tensor y = op(inputs);
  std::vector<bool> found;
  for (const Tensor& x : inputs) found.push_back(shares_memory(x, y));
  found.push_back(!throws_error([&] { stored_numbers(y).mul_(1); }, ""));
  return found;
}

TEST_P(EverySparseOperation, SharesMemoryAlikeForEveryPattern) {
  for (const Layout layout : kSparseLayouts) {
    const std::vector<bool> usual = sharing(op, draw_arguments(op, {"", layout}));
    for (const Form::Entries entries : {kSome, kNone, kOne, kDiagonal, kAll}) {
      EXPECT_EQ(sharing(op, draw_arguments(op, {"", layout, 3, false, entries})), usual)
          << layout << ", pattern " << static_cast<int>(entries);
    }
  }
}

TEST_P(EverySparseOperation, PassesOnOrRefusesAWriteThatADenseViewWouldPassOn) {
  if (op.traits & (kOfStored | kReorders)) return;
  for (const Layout layout : kSparseLayouts) {
    const variable_list inputs = draw_arguments(op, {"", layout});
    variable_list twins;
    for (const Tensor& x : inputs) twins.push_back(x.detach().to_dense());
    const Tensor twin = op(twins);
    const std::vector<bool> found = sharing(op, inputs);
    const bool is_view = !twin.is_same(twins[0]) && shares_memory(twin, twins[0]);
    EXPECT_TRUE(!is_view || found.front() || !found.back()) << layout;
  }
}

TEST_P(EverySparseOperation, CostsItsEntriesAmongATrillionRows) {
  constexpr int64_t kRows = int64_t{1} << 40;
  const std::vector<Case> tall_cases = sparse_cases({.m = kRows});
  const Case& tall = *std::ranges::find(tall_cases, op.name, &Case::name);
  const auto is_huge = [](IntArrayRef sizes) {
    return std::ranges::any_of(sizes, [](int64_t size) { return size >= kRows / 2; });
  };
  for (const Argument& argument : tall.arguments) {
    if (is_huge(IntArrayRef(argument.sizes).slice(argument.sparse_dim))) return;
  }

  for (const Layout layout : kSparseLayouts) {
    variable_list inputs = draw_arguments(op, {"", layout});
    const Tensor small = op(inputs);
    if (is_huge(IntArrayRef(tall.result_sizes).slice(small.sparse_dim()))) return;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Tensor x = inputs[i].detach();
      if (x.is_sparse())
        inputs[i] = in_layout(sparse_coo_tensor(x.indices(), x.values(), tall.arguments[i].sizes),
                              x.layout())
                        .requires_grad_();
    }
    empty_cache();
    const int64_t before = memory_stats().bytes_in_use;

    const Tensor y = op(inputs);
    if (y.requires_grad()) y.backward(ones_like(y));

    EXPECT_EQ(y.layout(), small.layout());
    EXPECT_EQ(memory_stats().peak_bytes_in_use, before);
  }
}

// A result that is infinite has no weight, as after a softmax. An operation that gives NaN for −∞,
// such as a sine, has no use for masks.
TEST_P(EveryOperation, MakesNoNanOfAMaskAndGivesItNoGradient) {
  const bool takes_masks = op.traits & kTakesMasks;
  if (op.traits & kHasNoMasks) return;
  for (const bool masks_all : {false, true}) {
    variable_list inputs = draw_arguments(op, kPlain);
    const Tensor& masked =
        inputs[op.is_sparse() && inputs.size() > 1 && !inputs[1].is_sparse() && takes_masks];
    const Tensor numbers = stored_numbers(masked);
    (masks_all || numbers.numel() < 2 ? numbers : numbers.flatten()[1]).fill_(-HUGE_VAL);
    if (op.name.starts_with("aggregate"))
      stored_numbers(inputs[0]).copy_(stored_numbers(inputs[0]).abs());

    Tensor y;
    if (throws_error([&] { y = op(inputs); }, "") || stored_numbers(y).isnan().any().item<bool>()) {
      EXPECT_FALSE(takes_masks) << "masks all: " << masks_all;
      continue;
    }
    const Tensor result = stored_numbers(y);
    const Tensor weights =
        where(result.isfinite() | full_like(result, takes_masks, kBool), rand_like(result) + 1, 0);
    for (const bool create_graph : {false, true}) {
      const variable_list grads = gradients(y, inputs, weights, create_graph);
      // An infinite loss has no derivative with respect to its class weights.
      const size_t checked = y.dim() == 0 && takes_masks ? 1 : grads.size();
      for (size_t i = 0; i < checked; ++i)
        EXPECT_FALSE(grads[i].isnan().any().item<bool>())
            << i << ", masks all: " << masks_all << ", recorded: " << create_graph;
      const Tensor at_masks =
          where(masked.detach().to_dense() == -HUGE_VAL, grads[&masked - inputs.data()], 0);
      EXPECT_FALSE(takes_masks && at_masks.any().item<bool>()) << masks_all << create_graph;
    }
  }
}

struct HalfFormat {
  DType dtype;
  double spacing;  // of the numbers just above 1
  double smallest;
  double largest;
};

// Within `roundings` spacings of the largest element, or true if that is out of range.
testing::AssertionResult is_rounded(const Tensor& actual, const Tensor& exact,
                                    const HalfFormat& format, double roundings) {
  if (exact.numel() == 0) return testing::AssertionSuccess();
  const auto largest = exact.abs().amax().item<double>();
  const auto error = (actual.to(kDouble) - exact).abs().amax().item<double>();
  if (!(largest < format.largest) ||
      error <= roundings * (format.spacing * largest + format.smallest))
    return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "off by " << error / largest / format.spacing << " spacings of " << largest;
}

TEST_P(EveryOperation, AgreesInHalfTypesWithDouble) {
  if (op.traits & kRandom) return;
  const bool is_several = op.traits & kSeveralSteps;
  for (const HalfFormat format :
       {HalfFormat{kHalf, 0x1p-10, 0x1p-24, 6e4}, HalfFormat{kBFloat16, 0x1p-7, 1e-6, 1e30}}) {
    for (const auto& [scale, offset] :
         {std::pair{1.0, 0.0}, {6.0, 0.0}, {0.01, 0.0}, {1.0, 30.0}}) {
      if (is_several && (scale != 1 || offset != 0)) continue;
      if ((op.traits & kSaturates) && scale + offset > 1) continue;
      SCOPED_TRACE(testing::Message() << format.dtype << " times " << scale << " plus " << offset);
      variable_list halves;
      variable_list exact;
      for (const Tensor& x : draw_arguments(op, kPlain)) {
        halves.push_back(
            with_numbers(x, stored_numbers(x) * scale + offset).to(format.dtype).requires_grad_());
        exact.push_back(halves.back().detach().to(kDouble).requires_grad_());
      }
      Tensor truth;
      if (throws_error([&] { truth = op(exact); }, "")) continue;  // outside its domain
      const Tensor y = op(halves);
      const Tensor weights = randn_like(stored_numbers(y));
      const double roundings = is_several ? 6 : 1.5;

      EXPECT_TRUE(is_rounded(y.detach().to_dense(), truth.detach().to_dense(), format, roundings));
      if (!stored_numbers(y).isfinite().all().item<bool>()) continue;
      const variable_list expected = gradients(truth, exact, weights.to(kDouble), false);
      for (const bool create_graph : {false, true}) {
        const variable_list grads = gradients(y, halves, weights, create_graph);
        for (size_t i = 0; i < grads.size(); ++i)
          EXPECT_TRUE(is_rounded(grads[i], expected[i], format, roundings))
              << "gradient " << i << ", recorded: " << create_graph;
      }
    }
  }
}

}  // namespace
}  // namespace lacuna
