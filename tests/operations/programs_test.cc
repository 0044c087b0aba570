#include <random>
#include <vector>

#include <gtest/gtest.h>

#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

constexpr int64_t kSide = 4;

// Builds the same random program of square matrices for any layouts, or with every pattern as a
// constant mask on a dense tensor.
class Program {
 public:
  Program(uint64_t seed, bool all_dense) : choices_(seed), all_dense_(all_dense) {
    manual_seed(seed);
    for (int i = 0; i < 4; ++i) {
      const Tensor whole = randn({kSide, kSide}, kDouble);
      const Tensor mask = i == 0 ? Tensor() : draw_mask();
      const Tensor stored = choose(2) ? scattered(whole) : whole;
      leaves_.push_back((all_dense || i == 0 ? stored : stored.sparse_mask(mask)).requires_grad_());
      pool_.push_back(i == 0 || !all_dense ? leaves_.back() : masked(leaves_.back(), mask));
    }
    for (int i = 0; i < 12; ++i) pool_.push_back(step());
  }

  // A loss that uses every value, its gradients, and the gradients of a function of those.
  std::vector<Tensor> results() const {
    Tensor loss = zeros({}, kDouble);
    for (const Tensor& x : pool_) loss = loss + (x * randn({kSide, kSide}, kDouble)).sum();
    std::vector<Tensor> all = autograd::grad({loss}, leaves_, {}, true, /*create_graph=*/true);
    Tensor again = loss;
    for (const Tensor& grad : all) again = again + grad.sin().sum();
    again.backward();
    for (const Tensor& leaf : leaves_) all.push_back(leaf.grad());
    all.push_back(loss);
    return all;
  }

 private:
  size_t choose(size_t count) { return choices_() % count; }

  Tensor draw_mask() { return in_layout(rand({kSide, kSide}) < 0.5, kSparseLayouts.at(choose(3))); }
  Tensor masked(const Tensor& x, const Tensor& mask) const {
    return all_dense_ ? x * mask.to_dense() : x.sparse_mask(mask);
  }

  Tensor step() {
    const Tensor a = pool_[choose(pool_.size())];
    const Tensor b = pool_[choose(pool_.size())];
    const Tensor ids = randint(kSide, kSide);
    const Tensor mask = draw_mask();
    switch (choose(16)) {
      case 0:
        return a + b;
      case 1:
        return a - b.t();
      case 2:
        return a * b;
      case 3:
        return matmul(a, b).tanh();
      case 4:
        return matmul(a.t(), b).sin();
      case 5:
        return a.t();
      case 6:
        return masked(a, mask);
      case 7:
        return a.to_dense().slice(1, 1, 2).expand({kSide, kSide});
      case 8:
        return a.index_select(1, ids);
      case 9:
        return embedding(a.to_dense(), ids);
      case 10:
        return cat({a.narrow(0, 1, kSide - 1), a.narrow(0, 0, 1)});
      case 11:
        return a.reshape({2, -1}).t().reshape({kSide, kSide});
      case 12:
        return a.tril() - b.triu(1);
      case 13:
        return a * b.mean(0);
      case 14:
        return diag(a.diagonal()) * b.sum().cos();
      default:
        return matmul(stack({a, a.t()}), b).sum(0).tanh();
    }
  }

  std::mt19937_64 choices_;
  bool all_dense_;
  std::vector<Tensor> leaves_;
  std::vector<Tensor> pool_;
};

TEST(RandomPrograms, GiveTheGradientsOfTheirDenseTwins) {
  for (int seed = 0; seed < (default_device().is_cpu() ? 1000 : 50); ++seed) {
    const std::vector<Tensor> mixed = Program(seed, /*all_dense=*/false).results();
    const std::vector<Tensor> dense = Program(seed, /*all_dense=*/true).results();
    for (size_t i = 0; i < mixed.size(); ++i)
      ASSERT_TRUE(near(mixed[i], dense[i], 1e-7)) << "seed " << seed << ", result " << i;
  }
}

}  // namespace

}  // namespace lacuna
