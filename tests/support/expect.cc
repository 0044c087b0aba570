#include "tests/support/expect.h"

#include <cmath>

#include "lacuna/tensor/runtime/cuda/faults.h"

namespace lacuna {

Numbers numbers(const Tensor& x) {
  const Tensor host = x.detach().cpu().to_dense().to(kDouble).contiguous();
  return {host.data_ptr<double>(), host.data_ptr<double>() + host.numel()};
}

testing::AssertionResult near(const Numbers& actual, const Numbers& expected, double tolerance) {
  if (actual.size() != expected.size()) {
    return testing::AssertionFailure() << actual.size() << " numbers, not " << expected.size();
  }
  for (size_t i = 0; i < actual.size(); ++i) {
    const double error = std::abs(actual[i] - expected[i]);
    if (actual[i] == expected[i] || (std::isnan(actual[i]) && std::isnan(expected[i]))) continue;
    if (std::isfinite(error) && error <= tolerance * (1 + std::abs(expected[i]))) continue;
    return testing::AssertionFailure()
           << "element " << i << " is " << actual[i] << ", not " << expected[i];
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult near(const Tensor& actual, const Tensor& expected, double tolerance) {
  if (!actual.defined()) return testing::AssertionFailure() << "the tensor is undefined";
  if (actual.sizes() != expected.sizes()) {
    return testing::AssertionFailure()
           << "the shape is " << actual.sizes() << ", not " << expected.sizes();
  }
  testing::AssertionResult result = near(numbers(actual), numbers(expected), tolerance);
  return result ? result : result << ", in\n" << actual;
}

testing::AssertionResult holds(const Tensor& actual, const TensorData& expected, double tolerance) {
  return near(actual, tensor(expected, dtype(kDouble).device(kCPU)), tolerance);
}

testing::AssertionResult throws_error(const std::function<void()>& action, std::string_view part) {
  try {
    action();
    cuda::await_checks();
  } catch (const Error& error) {
    if (std::string_view(error.what()).contains(part)) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "the message is: " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace lacuna
