#include <cmath>

#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

constexpr double kNaN = NAN;
constexpr double kInfinity = HUGE_VAL;

struct Unary {
  const char* name;
  Tensor (*actual)(const Tensor&);
  double (*expected)(double);
};

// clang-format off
const Unary kUnary[] = {
    {"neg", neg, [](double x) { return -x; }},
    {"abs", abs, [](double x) { return std::abs(x); }},
    {"sign", sign, [](double x) { return x > 0 ? 1.0 : x < 0 ? -1.0 : 0.0; }},
    {"square", square, [](double x) { return x * x; }},
    {"sqrt", sqrt, [](double x) { return std::sqrt(x); }},
    {"rsqrt", rsqrt, [](double x) { return 1 / std::sqrt(x); }},
    {"exp", exp, [](double x) { return std::exp(x); }},
    {"log", log, [](double x) { return std::log(x); }},
    {"sin", sin, [](double x) { return std::sin(x); }},
    {"cos", cos, [](double x) { return std::cos(x); }},
    {"relu", relu, [](double x) { return x < 0 ? 0 : x; }},
    {"tanh", tanh, [](double x) { return std::tanh(x); }},
    {"sigmoid", sigmoid, [](double x) { return 1 / (1 + std::exp(-x)); }},
    {"log_sigmoid", log_sigmoid, [](double x) { return -std::log1p(std::exp(-x)); }},
    {"pow", [](const Tensor& x) { return pow(x, 1.7); }, [](double x) { return std::pow(x, 1.7); }},
    {"pow_negative", [](const Tensor& x) { return pow(x, -3); }, [](double x) { return std::pow(x, -3); }},
};
// clang-format on

double tolerance_of(DType dtype) {
  return dtype == kDouble ? 1e-14 : dtype == kFloat ? 1e-6 : dtype == kHalf ? 1e-3 : 8e-3;
}

TEST(Elementwise, FunctionsMatchTheStandardLibrary) {
  for (const DType dtype : {kDouble, kFloat, kHalf, kBFloat16}) {
    const Tensor special = tensor({0.0, 1.0, -1.0, kInfinity, -kInfinity, kNaN}, dtype);
    const Tensor x = cat({special, (rand(1201) * 16 - 8).to(dtype), special});
    for (const Unary& op : kUnary) {
      Numbers expected = numbers(x);
      for (double& value : expected) value = op.expected(value);
      EXPECT_TRUE(near(op.actual(x), tensor(expected, kDouble).to(dtype), tolerance_of(dtype)))
          << op.name << ' ' << dtype;
    }
  }
}

TEST(Elementwise, ActivationsSurviveLargeArguments) {
  for (const DType dtype : {kFloat, kDouble}) {
    const Tensor x = tensor({-1e4, 1e4}, dtype);
    EXPECT_TRUE(holds(sigmoid(x), {0, 1}, 1e-30));
    EXPECT_TRUE(holds(tanh(x), {-1, 1}, 1e-7));
    EXPECT_TRUE(holds(log_sigmoid(x), {-1e4, 0}, 1e-30));
    EXPECT_TRUE(holds(softmax(x, 0), {0, 1}, 1e-30));
    EXPECT_TRUE(holds(log_softmax(x, 0), {-2e4, 0}, 1e-30));
  }
}

// The element of `x` that broadcasts to a row-major position of `sizes`.
double broadcast_element(const Numbers& x, IntArrayRef own, IntArrayRef sizes, int64_t position) {
  int64_t offset = 0;
  int64_t stride = 1;
  for (size_t back = 1; back <= own.size(); ++back) {
    const int64_t size = own[own.size() - back];
    offset += position % sizes[sizes.size() - back] % size * stride;
    position /= sizes[sizes.size() - back];
    stride *= size;
  }
  return x[offset];
}

TEST(Elementwise, BroadcastsAnyShapesStridesAndDTypes) {
  const std::vector<std::pair<Dims, Dims>> shapes = {{{}, {}},
                                                     {{5}, {}},
                                                     {{3, 1}, {1, 17}},
                                                     {{2, 3, 33}, {3, 1}},
                                                     {{70, 300}, {300}},
                                                     {{1}, {40'001}},
                                                     {{3000, 3}, {3000, 1}},
                                                     {{0, 3}, {3}},
                                                     {{2, 1, 3, 1, 2}, {4, 1, 5, 1}}};
  for (const auto& [left, right] : shapes) {
    for (const DType dtype : {kFloat, kDouble, kInt, kHalf}) {
      const Tensor a = randint(-50, 50, left, dtype);
      const Tensor b = randint(-50, 50, right, kShort);
      const Tensor difference = a - b;
      const Numbers x = numbers(a);
      const Numbers y = numbers(b);
      Numbers expected(difference.numel());
      for (int64_t i = 0; i < difference.numel(); ++i) {
        expected[i] = broadcast_element(x, left, difference.sizes(), i) -
                      broadcast_element(y, right, difference.sizes(), i);
      }
      EXPECT_TRUE(near(numbers(difference), expected, 0)) << a.sizes() << b.sizes() << dtype;
      EXPECT_TRUE(near(scattered(a) - b.to(dtype), difference, 0));
      EXPECT_TRUE(near(scattered(a.expand(difference.sizes())).sub_(scattered(b)), difference, 0));
    }
  }
}

TEST(Elementwise, BinaryOperationsHaveTheirValues) {
  const Tensor a = tensor({1.0, 4.0, kNaN, -2.0});
  const Tensor b = tensor({2.0, 4.0, 1.0, -4.0});
  EXPECT_TRUE(holds(add(a, b, 2), {5, 12, kNaN, -10}));
  EXPECT_TRUE(holds(sub(a, b, 0.5), {0, 2, kNaN, 0}));
  EXPECT_TRUE(holds(a * b, {2, 16, kNaN, 8}));
  EXPECT_TRUE(holds(a / b, {0.5, 1, kNaN, 0.5}));
  EXPECT_TRUE(holds(pow(a, b), {1, 256, kNaN, 0.0625}, 1e-6));
  EXPECT_TRUE(holds(maximum(a, b), {2, 4, kNaN, -2}));
  EXPECT_TRUE(holds(minimum(b, a), {1, 4, kNaN, -4}));
  EXPECT_TRUE(
      holds(stack({a<b, a <= b, a == b, a != b, a >= b, a> b}),
            {{1, 0, 0, 0}, {1, 1, 0, 0}, {0, 1, 0, 0}, {1, 0, 1, 1}, {0, 1, 0, 1}, {0, 0, 0, 1}}));
  EXPECT_TRUE(holds(where(a < b, a, 7), {1, 7, 7, 7}));
  EXPECT_TRUE(holds(~(a < b) & ((b > 2) | (b < 0)), {0, 1, 0, 1}));
}

TEST(Elementwise, IntegersKeepAllTheirBits) {
  constexpr int64_t kLarge = (int64_t{1} << 60) + 1;
  EXPECT_EQ((tensor({kLarge}) + 2).item<int64_t>(), kLarge + 2);
  EXPECT_EQ(pow(tensor({3}), 39).item<int64_t>(), 4'052'555'153'018'976'267);
  EXPECT_TRUE(holds(tensor({250}, kByte) + 10, {4}));
  EXPECT_TRUE(holds(tensor({true, false}) + tensor({true, false}), {1, 0}));
  EXPECT_TRUE(holds(tensor({7}) / 2, {3.5}));
}

TEST(Elementwise, ComparesWholeTensors) {
  const Tensor x = tensor({{1.0, 0.0}, {0.0, kInfinity}});
  EXPECT_TRUE(equal(x, x.to_sparse_csc()));
  EXPECT_TRUE(equal(x.to_sparse(), x.to_sparse_csc()));
  EXPECT_FALSE(equal(x, x.flatten()));
  EXPECT_FALSE(equal(x.to_sparse(), (x + 1).to_sparse()));
  EXPECT_TRUE(allclose(x + 1e-9, x));
  EXPECT_FALSE(allclose(x + 1e-3, x));
  EXPECT_FALSE(allclose(x * 0, x * 0));
  EXPECT_TRUE(allclose(x * 0, x * 0, 0, 0, /*equal_nan=*/true));
}

TEST(Elementwise, NamesShapesThatDoNotBroadcast) {
  EXPECT_ERROR(ones({2, 3}) + ones(2), "add: shapes [2, 3] and [2] do not broadcast");
  EXPECT_ERROR(ones(2) * Tensor(), "mul: the tensor is undefined");
}

}  // namespace
}  // namespace lacuna
