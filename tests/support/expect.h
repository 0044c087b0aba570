#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include <gtest/gtest.h>

#include "lacuna/lacuna.h"

namespace lacuna {

/// Under a sanitizer memory is not cached, is not measured, and takes many times as long.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool kIsSanitized = true;
#else
inline constexpr bool kIsSanitized = false;
#endif

using Numbers = std::vector<double>;

/// The elements in row-major order, from any layout and device.
Numbers numbers(const Tensor& x);

/// Whether each number is within tolerance·(1 + |expected|). NaN matches NaN.
testing::AssertionResult near(const Numbers& actual, const Numbers& expected, double tolerance);

/// The same for tensors, whose shapes must be equal too.
testing::AssertionResult near(const Tensor& actual, const Tensor& expected,
                              double tolerance = 1e-9);

/// Whether a tensor has the shape and the elements of nested braces.
testing::AssertionResult holds(const Tensor& actual, const TensorData& expected,
                               double tolerance = 0);

testing::AssertionResult throws_error(const std::function<void()>& action, std::string_view part);

}  // namespace lacuna

/// The expression must throw a lacuna::Error whose message contains `part`.
#define EXPECT_ERROR(expression, part) \
  EXPECT_TRUE(::lacuna::throws_error([&] { (void)(expression); }, part))
