#pragma once

/// \file
/// GoogleTest matchers for your own tests, in the Bazel target `@lacuna//:testing`.
///
///     EXPECT_THAT(y, lacuna::IsClose(expected, {.rtol = 1e-4}));
///     EXPECT_THAT(f, lacuna::PassesGradcheck({a, x}));

#include <utility>
#include <vector>

#include <gmock/gmock.h>

#include "lacuna/lacuna.h"

namespace lacuna {

/// The tolerances of IsClose().
struct Closeness {
  /// The tolerance relative to the magnitude of the expected element.
  double rtol = 1e-5;
  /// The absolute tolerance.
  double atol = 1e-8;
  /// Whether NaN matches NaN.
  bool equal_nan = false;
};

namespace matchers {

struct Close {
  bool MatchAndExplain(const Tensor& actual, testing::MatchResultListener* listener) const {
    if (!actual.defined() || actual.sizes() != expected.sizes()) {
      if (actual.defined()) *listener << "whose shape is " << actual.sizes();
      return false;
    }
    Tensor x = actual.detach().cpu().to(kDouble);
    Tensor y = expected.detach().cpu().to(kDouble);
    const auto [rtol, atol, equal_nan] = closeness;
    if (allclose(x, y, rtol, atol, equal_nan)) return true;

    Tensor places;
    if (x.is_sparse() && y.is_sparse()) {
      const Tensor either = (ones_like(x) + ones_like(y)).to_sparse(x.dim());
      places = either.indices().t();
      x = x.sparse_mask(either).values();
      y = y.sparse_mask(either).values();
    } else {
      x = x.to_dense();
      y = y.to_dense();
    }
    const Tensor wrong = ~isclose(x, y, rtol, atol, equal_nan);
    const auto first = wrong.argmax().item<int64_t>();
    const Tensor index = (places.defined() ? places[first] : wrong.nonzero()[0]).contiguous();
    *listener << "in which " << wrong.sum().item<int64_t>() << " elements differ; the first, at "
              << IntArrayRef(std::vector(index.data_ptr<int64_t>(),
                                         index.data_ptr<int64_t>() + index.numel()))
              << ", is " << x.flatten()[first].item<double>() << " and not "
              << y.flatten()[first].item<double>();
    return false;
  }
  void DescribeTo(std::ostream* out) const { *out << "is close to " << expected; }
  void DescribeNegationTo(std::ostream* out) const { *out << "is not close to " << expected; }

  Tensor expected;
  Closeness closeness;
};

struct Gradients {
  bool MatchAndExplain(const autograd::TensorFunction& f,
                       testing::MatchResultListener* listener) const {
    const autograd::GradcheckResult result = check(f, inputs, options);
    *listener << result;
    return result;
  }
  void DescribeTo(std::ostream* out) const { *out << "passes " << name; }
  void DescribeNegationTo(std::ostream* out) const { *out << "fails " << name; }

  const char* name;
  decltype(&autograd::gradcheck) check;
  autograd::variable_list inputs;
  autograd::GradcheckOptions options;
};

}  // namespace matchers

/// Matches a tensor of the expected shape whose elements are within atol + rtol·|expected| of the
/// expected ones. The two may differ in layout, dtype and device. A failure names the first element
/// that is too far off.
inline auto IsClose(Tensor expected, const Closeness& closeness = {}) {
  return testing::MakePolymorphicMatcher(matchers::Close{std::move(expected), closeness});
}

/// Matches a function of a list of tensors that passes autograd::gradcheck() at `inputs`. A failure
/// prints the check's report.
inline auto PassesGradcheck(autograd::variable_list inputs,
                            const autograd::GradcheckOptions& options = {}) {
  return testing::MakePolymorphicMatcher(
      matchers::Gradients{"gradcheck", autograd::gradcheck, std::move(inputs), options});
}
/// Matches a function of a list of tensors that passes autograd::gradgradcheck() at `inputs`. A
/// failure prints the check's report.
inline auto PassesGradgradcheck(autograd::variable_list inputs,
                                const autograd::GradcheckOptions& options = {}) {
  return testing::MakePolymorphicMatcher(
      matchers::Gradients{"gradgradcheck", autograd::gradgradcheck, std::move(inputs), options});
}

}  // namespace lacuna
