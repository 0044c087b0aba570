#include <algorithm>
#include <fstream>
#include <functional>
#include <random>

#include <gtest/gtest.h>

#include "tests/safety/child.h"
#include "tests/support/expect.h"

namespace lacuna {
namespace {

int64_t resident_bytes() {
  int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

// Every step has a batch of another size and a new pattern, and now and then a far larger one.
void expect_flat_memory(
    const std::function<void(const Tensor& loss, const Tensor& table)>& backward) {
  const int steps = kIsSanitized ? 500 : 100'000;
  const Tensor table = (randn({5000, 8}) / 10).requires_grad_();
  const Tensor fixed = sparse_eye(5000).narrow(1, 0, 50).requires_grad_();
  optim::Adagrad optimizer({table, fixed});
  std::mt19937 random(0);
  int64_t early = 0;
  int64_t late = 0;
  for (int step = 0; step < steps; ++step) {
    const int64_t rows = 1 + static_cast<int64_t>(random() % (step % 200 == 0 ? 4000 : 40));
    const Tensor ids = randint(5000, 3 * rows);
    const Tensor batch =
        sparse_coo_tensor(stack({randint(rows, 3 * rows), ids}), rand(3 * rows), {rows, 5000});
    optimizer.zero_grad();
    backward(matmul(batch, table).tanh().square().mean() + matmul(batch, fixed).sum() +
                 embedding(table, ids).square().mean(),
             table);
    optimizer.step();
    int64_t& peak = step < steps / 4 ? early : late;
    if (step % 100 == 0) peak = std::max(peak, resident_bytes());
  }
  // A leak of 64 bytes in each step would be more than this.
  if (!kIsSanitized) {
    EXPECT_LT(late - early, 4 << 20) << "from " << early;
  }
  testing::Test::RecordProperty("growth", late - early);
}

TEST(LongRun, HoldsMemoryFlat) {
  expect_flat_memory([](const Tensor& loss, const Tensor& /*table*/) { loss.backward(); });
}

TEST(LongRun, HoldsMemoryFlatWithCreateGraphAndHooks) {
  expect_flat_memory([](const Tensor& loss, const Tensor& table) {
    const unsigned hook = table.register_hook([](const Tensor& grad) { return grad * 0.5; },
                                              /*takes_sparse_grads=*/true);
    loss.register_hook([scale = ones({})](const Tensor& grad) { return grad * scale; });
    loss.retain_grad();
    loss.backward({}, {}, /*create_graph=*/true);
    table.remove_hook(hook);
  });
}

}  // namespace

}  // namespace lacuna
