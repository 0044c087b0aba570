#include <array>
#include <utility>

#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

Numbers plain_product(const Tensor& a, const Tensor& b) {
  const Numbers x = numbers(a);
  const Numbers y = numbers(b);
  const auto [m, k, n] = std::array{a.size(0), a.size(1), b.size(1)};
  Numbers product(m * n);
  for (int64_t i = 0; i < m; ++i) {
    double* row = &product[i * n];
    for (int64_t p = 0; p < k; ++p) {
      const double factor = x[i * k + p];
      const double* other = &y[p * n];
      for (int64_t j = 0; j < n; ++j) row[j] += factor * other[j];
    }
  }
  return product;
}

// Row-major, column-major, inside a wider matrix, and with no unit stride.
std::array<Tensor, 4> arrangements_of(const Tensor& x) {
  return {x, x.t().contiguous().t(), cat({x, x}, 1).narrow(1, x.size(1), x.size(1)), scattered(x)};
}

TEST(Matmul, MatchesPlainLoopsAtAnySizeAndStride) {
  const std::array<int64_t, 3> shapes[] = {
      {1, 1, 1},   {1, 70, 1},    {7, 1, 9},      {1, 130, 67},  {67, 130, 1},
      {13, 17, 7}, {50, 129, 65}, {301, 16, 140}, {9, 5000, 20}, {193, 200, 197}};
  for (const auto& [m, k, n] : shapes) {
    const Tensor a = randint(-4, 5, {m, k});
    const Tensor b = randint(-4, 5, {k, n});
    const Numbers expected = plain_product(a, b);
    for (const DType dtype : {kFloat, kDouble, kLong}) {
      const std::array lefts = arrangements_of(a.to(dtype));
      const std::array rights = arrangements_of(b.to(dtype));
      for (const auto& [i, j] : {std::pair{0, 0}, {0, 1}, {1, 0}, {1, 1}, {2, 3}, {3, 2}}) {
        ASSERT_TRUE(near(numbers(matmul(lefts[i], rights[j])), expected, 0))
            << a.sizes() << b.sizes() << dtype << i << j;
      }
    }
  }
}

TEST(Matmul, BroadcastsBatchesAndTakesVectors) {
  const Tensor a = randn({2, 1, 3, 4}, kDouble);
  const Tensor b = randn({5, 4, 2}, kDouble);
  EXPECT_TRUE(near(matmul(a, b), (a.unsqueeze(-1) * b.unsqueeze(1)).sum(-2)));
  EXPECT_TRUE(near(matmul(a, b[0].select(1, 0)), (a * b[0].select(1, 0)).sum(-1)));
  EXPECT_TRUE(near(matmul(a[0][0][0], b), (a[0][0][0].unsqueeze(1) * b).sum(1)));
  EXPECT_TRUE(holds(matmul(tensor({1, 2}), tensor({3, 4})), 11));
  EXPECT_TRUE(holds(matmul(ones({2, 0}), ones({0, 1})), {{0}, {0}}));
  EXPECT_TRUE(
      holds(linear(tensor({{1, 2}}), tensor({{3, 4}, {5, 6}}), tensor({1, 2})), {{12, 19}}));
}

TEST(Matmul, NamesWhatDoesNotFit) {
  EXPECT_ERROR(matmul(ones({2, 3}), ones({2, 3})), "matmul: shapes [2, 3] and [2, 3]");
  EXPECT_ERROR(matmul(ones(2), ones(2, kDouble)), "Float and Double");
  EXPECT_ERROR(mm(ones(2), ones({2, 2})), "mm: the first operand must have 2 dimensions");
}

TEST(Matmul, WithAVectorMatchesDoubles) {
  for (const DType dtype : {kFloat, kBFloat16, kInt}) {
    const Tensor a = randint(-1, 2, {210, 300}, dtype);
    const Tensor left = randint(-1, 2, {1, 210}, dtype);
    const Tensor right = randint(-1, 2, {300, 1}, dtype);
    const auto plainly = [](const Tensor& x, const Tensor& y) {
      return (x.unsqueeze(2).to(kDouble) * y).sum(1);
    };
    for (const Tensor& matrix : {a, a.t().clone().t()}) {
      EXPECT_TRUE(near(left.mm(matrix), plainly(left, a), 0));
      EXPECT_TRUE(near(matrix.mm(right), plainly(a, right), 0));
    }
    EXPECT_TRUE(near(right.mm(left), plainly(right, left), 0));
  }
}

}  // namespace
}  // namespace lacuna
