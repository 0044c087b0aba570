#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

// One result of each kernel, on inputs large enough to be shared among threads.
std::vector<Numbers> results_with(int threads, int64_t misalignment) {
  const int before = get_num_threads();
  set_num_threads(threads);
  manual_seed(1);
  const auto draw = [&](IntArrayRef sizes) {
    const int64_t count = product(sizes);
    return empty(count + misalignment)
        .narrow(0, misalignment, count)
        .view(sizes)
        .copy_(randn(sizes));
  };
  const Tensor x = draw({1001, 203});
  const Tensor square = draw({203, 203});
  const Tensor a = skewed_matrix(700, 1001, 30'000, kFloat);
  const Tensor table = draw({1001, 37}).requires_grad_();
  optim::Adam optimizer({table});
  matmul(a, table).tanh().sum().backward();
  optimizer.step();

  const Tensor half = table.detach().to(kBFloat16).requires_grad_();
  half.sum().backward();
  optim::SGD({half}).step();

  // A small result with a long inner dimension takes the split-K product, and many keys the
  // parallel sort.
  const Tensor tall = draw({40'000, 24});
  const Tensor keys = draw(100'000);

  const Tensor tokens = draw({150, 1001}).requires_grad_();
  const Tensor weight = a.detach().requires_grad_();
  const Tensor projected = linear(tokens, weight);
  const Tensor attended =
      scaled_dot_product_attention(projected.t(), tokens.t(), tokens.t(), weight);
  attended.sin().sum().backward();

  std::vector<Numbers> results;
  for (const Tensor& result : {attended,
                               tokens.grad(),
                               weight.grad().values(),
                               x.exp(),
                               x.sum(),
                               x.sum(0),
                               x.sum(1),
                               x.softmax(1),
                               matmul(x, square),
                               matmul(x, square[0]),
                               matmul(x.t(), table),
                               matmul(a, x),
                               sampled_matmul(a, x.narrow(0, 0, 700), x.t()).values(),
                               a.softmax(1).values(),
                               table,
                               half,
                               matmul(tall.t(), tall),
                               keys.argsort(),
                               skewed_matrix(700, 1001, 100'000, kFloat).values(),
                               aggregate(a, x, Reduce::kMax)}) {
    results.push_back(numbers(result));
  }
  set_num_threads(before);
  return results;
}

TEST(SameBits, ForAnyNumberOfThreadsAndAnyAddress) {
  const std::vector<Numbers> expected = results_with(1, 0);
  for (const auto& [threads, misalignment] : {std::pair{2, 1}, {7, 3}}) {
    const std::vector<Numbers> actual = results_with(threads, misalignment);
    for (size_t i = 0; i < expected.size(); ++i) {
      EXPECT_TRUE(near(actual[i], expected[i], 0))
          << "result " << i << ", " << threads << " threads";
    }
  }
}

}  // namespace
}  // namespace lacuna
