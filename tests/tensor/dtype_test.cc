#include <cmath>

#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

TEST(DType, PromotesAsLibtorchDoes) {
  const auto sum_of = [](DType a, DType b) { return (ones(1, a) + ones(1, b)).dtype(); };
  EXPECT_EQ(sum_of(kByte, kChar), kShort);
  EXPECT_EQ(sum_of(kBool, kInt), kInt);
  EXPECT_EQ(sum_of(kLong, kHalf), kHalf);
  EXPECT_EQ(sum_of(kHalf, kBFloat16), kFloat);
  EXPECT_EQ(sum_of(kDouble, kFloat), kDouble);
}

TEST(DType, NumbersAndScalarTensorsRaiseOnlyTheKind) {
  EXPECT_EQ((ones(1, kHalf) * 2.5).dtype(), kHalf);
  EXPECT_EQ((ones(1, kChar) * 2).dtype(), kChar);
  EXPECT_EQ((ones(1, kInt) * 2.5).dtype(), kFloat);
  EXPECT_EQ((ones(1, kBool) + 1).dtype(), kLong);
  EXPECT_EQ((ones(1, kFloat) * ones({}, kDouble)).dtype(), kFloat);
  EXPECT_EQ((ones(1, kInt) * ones({}, kDouble)).dtype(), kDouble);
  EXPECT_EQ(ones(1, kInt).exp().dtype(), kFloat);
  EXPECT_EQ(ones(1, kByte).sum().dtype(), kLong);
}

TEST(DType, KnowsItsKind) {
  for (const DType dtype : kAllDTypes) {
    const Tensor x = ones(1, dtype);
    EXPECT_EQ(x.is_signed(), dtype != kBool && dtype != kByte);
    EXPECT_EQ(x.is_floating_point(), tensor({0.5}, dtype).item<double>() == 0.5);
  }
}

TEST(DType, ConvertsBetweenAllPairsDenseAndSparse) {
  for (const DType from : kAllDTypes) {
    for (const DType to : kAllDTypes) {
      const Tensor x = tensor({{0, 1}, {100, 0}}, from);
      const int large = from == kBool || to == kBool ? 1 : 100;
      for (const Tensor& converted : {x.to(to), x.to_sparse_csc().to(to)}) {
        EXPECT_EQ(converted.dtype(), to);
        EXPECT_TRUE(holds(converted, {{0, 1}, {large, 0}})) << from << " to " << to;
      }
    }
  }
}

TEST(DType, SparseArithmeticWorksInEach) {
  for (const DType dtype : kAllDTypes) {
    const Tensor a = tensor({{1, 0}, {0, 1}}, dtype).to_sparse_csr();
    const Tensor b = tensor({{0, 1}, {0, 0}}, dtype);
    EXPECT_TRUE(holds(a + b.to_sparse(), {{1, 1}, {0, 1}})) << dtype;
    EXPECT_TRUE(holds(a + b, {{1, 1}, {0, 1}})) << dtype;
    EXPECT_TRUE(holds(a * (a + b), {{1, 0}, {0, 1}})) << dtype;
    EXPECT_TRUE(holds(matmul(a, b), {{0, 1}, {0, 0}})) << dtype;
    EXPECT_TRUE(holds(a.sum(0), {1, 1})) << dtype;
  }
}

TEST(Half, EveryBitPatternHasItsValueAndSurvivesARoundTrip) {
  for (int bits = 0; bits < 0x7c00; ++bits) {
    const int exponent = bits >> 10;
    const double expected =
        exponent == 0 ? std::ldexp(bits, -24) : std::ldexp(1024 + (bits & 1023), exponent - 25);
    Half half;
    half.bits = static_cast<uint16_t>(bits | 0x8000);
    ASSERT_EQ(static_cast<float>(half), -expected);
    ASSERT_EQ(Half(static_cast<float>(expected)).bits, bits);
  }
}

TEST(Half, RoundsToNearestEven) {
  const auto rounded = [](double value, DType dtype) { return tensor({value}).to(dtype); };
  EXPECT_TRUE(holds(rounded(2049, kHalf), {2048}));
  EXPECT_TRUE(holds(rounded(2051, kHalf), {2052}));
  EXPECT_TRUE(holds(rounded(65519, kHalf), {65504}));
  EXPECT_TRUE(holds(rounded(65520, kHalf), {HUGE_VAL}));
  EXPECT_TRUE(holds(rounded(0x1p-25, kHalf), {0}));
  EXPECT_TRUE(holds(rounded(NAN, kHalf), {NAN}));
  EXPECT_TRUE(holds(rounded(257, kBFloat16), {256}));
  EXPECT_TRUE(holds(rounded(259, kBFloat16), {260}));
  EXPECT_TRUE(holds(rounded(NAN, kBFloat16), {NAN}));
}

TEST(Half, AccumulatesInFloat) {
  for (const DType dtype : {kHalf, kBFloat16}) {
    const Tensor row = ones({1, 4096}, dtype);
    EXPECT_TRUE(holds(row.sum(), 4096));
    EXPECT_TRUE(holds(matmul(row, row.t()), {{4096}}));
    EXPECT_TRUE(holds(matmul(row.to_sparse_csr(), row.t()), {{4096}}));
    EXPECT_TRUE(holds(full(4096, 256, dtype).mean(), 256));
  }
}

}  // namespace
}  // namespace lacuna
