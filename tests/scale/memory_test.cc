#include <sys/resource.h>

#include <functional>
#include <string_view>
#include <utility>

#include <gtest/gtest.h>

#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

constexpr int64_t kSize = kIsSanitized ? 20'000 : 1'000'000;

int64_t peak_bytes() {
  rusage usage = {};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * 1024;
}

// CUDA's libraries take hundreds of megabytes just by being loaded.
const int64_t kBytesAtStart = peak_bytes();

void expect_under_a_gigabyte(std::string_view after) {
  if (kIsSanitized) return;
  ASSERT_LT(peak_bytes() - kBytesAtStart, 1'000'000'000) << "after " << after;
}

using Operation = std::pair<const char*, std::function<Tensor()>>;
#define NAMED(...) Operation(#__VA_ARGS__, [&] { return __VA_ARGS__; })

void run_forward_and_backward(const Tensor& a, std::initializer_list<Operation> operations) {
  for (const auto& [name, operation] : operations) {
    EXPECT_EQ(autograd::grad({operation().sum()}, {a})[0].nnz(), a.nnz()) << name;
    ASSERT_NO_FATAL_FAILURE(expect_under_a_gigabyte(name));
  }
}

class AMillionSquared : public testing::TestWithParam<Layout> {};

INSTANTIATE_TEST_SUITE_P(, AMillionSquared, testing::ValuesIn(kSparseLayouts), AsPrinted());

TEST_P(AMillionSquared, EverySparseOperationFitsInAGigabyte) {
  const auto draw = [] {
    return in_layout(
        sparse_coo_tensor(randint(kSize, {2, 3 * kSize}), rand(3 * kSize), {kSize, kSize}),
        GetParam());
  };
  const Tensor a = draw().requires_grad_();
  const Tensor b = draw();
  const Tensor v = (rand(kSize) + 1).requires_grad_();
  const Tensor x = rand({kSize, 2}, requires_grad());
  const Tensor heads = rand({kSize, 2, 2}, requires_grad());
  run_forward_and_backward(a, {NAMED(a + b),
                               NAMED(a - b),
                               NAMED(a * b),
                               NAMED(a * v / v.unsqueeze(1) * 2),
                               NAMED(a.tanh().relu().sqrt().log1p()),
                               NAMED(dropout(a)),
                               NAMED(a.to_sparse_csc().to_sparse()),
                               NAMED(a.to(kDouble)),
                               NAMED(a.mean(0)),
                               NAMED(a.amax(1)),
                               NAMED(a.amin(0)),
                               NAMED(a.norm(2, 1)),
                               NAMED(reduce_stored(a, 0, Reduce::kMax)),
                               NAMED(softmax(a, 0)),
                               NAMED(log_softmax(a, 1)),
                               NAMED(a.t()),
                               NAMED(a.reshape({kSize / 2, -1})),
                               NAMED(a.index_select(1, randint(kSize, kSize))),
                               NAMED(a.narrow(0, 5, kSize / 2)),
                               NAMED(cat({a, b}, 1)),
                               NAMED(stack({a, b})),
                               NAMED(a.diagonal()),
                               NAMED(a.tril() + a.triu()),
                               NAMED(a.sparse_mask(b)),
                               NAMED(prune(a, 0.5)),
                               NAMED(matmul(a, v)),
                               NAMED(matmul(a, x)),
                               NAMED(matmul(x.t(), a)),
                               NAMED(matmul(stack({a, b}), heads.transpose(0, 1))),
                               NAMED(sampled_matmul(a, x, x.t()) * a),
                               NAMED(aggregate(a, x, Reduce::kMean)),
                               NAMED(aggregate(a, x, Reduce::kMax)),
                               NAMED(aggregate(sampled_matmul(a, heads, heads.transpose(0, 1)) *
                                                   a.with_values(a.values().unsqueeze(1)),
                                               heads, Reduce::kSum)),
                               NAMED(matmul(a, sparse_diag(v))),
                               NAMED(matmul(a, b))});
}

TEST_P(AMillionSquared, BandedSolvesFitInAGigabyte) {
  empty_cache();  // of what the tests before have left
  const Tensor band = full(kSize - 1, -1.0).to_sparse();
  const Tensor a = in_layout(diag(band, -1) + 3 * sparse_eye(kSize) + diag(band, 1), GetParam())
                       .requires_grad_();
  const Tensor b = rand(kSize, requires_grad());
  run_forward_and_backward(a, {NAMED(solve(a, b)), NAMED(solve(a, b, {.positive_definite = true})),
                               NAMED(solve_triangular(a, b)), NAMED(conjugate_gradient(a, b))});
}

}  // namespace

}  // namespace lacuna
