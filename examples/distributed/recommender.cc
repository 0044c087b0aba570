// The matrix factorisation of ../recommender.cc on several processes, each of which holds a share
// of the table.

#include <iostream>
#include <optional>

#include "examples/support/ranking.h"
#include "examples/support/training.h"
#include "lacuna/lacuna.h"
#include "lacuna/train/distributed/distributed.h"

namespace {

namespace lc = lacuna;
namespace dist = lacuna::distributed;
using lc::Tensor;

constexpr int64_t kWidth = 64;
constexpr int64_t kBatch = 8192;

void train(const examples::Flags& flags) {
  const auto group = dist::ProcessGroup::world();
  const auto data = examples::Interactions::load(flags.text("data"));
  const int64_t users = data.train.size(0);
  dist::ShardedEmbedding table(group, users + data.train.size(1), kWidth);
  table.weight.detach() *= 0.01;
  lc::optim::Adagrad optimizer(table.parameters(), {.lr = 0.05});
  const Tensor pairs = data.train.indices();

  // All ranks have one seed, so they draw the same batches, of which each takes its part.
  const auto epoch = [&] {
    double total = 0;
    for (const Tensor& batch :
         pairs.index_select(1, lc::randperm(pairs.size(1))).split(kBatch, 1)) {
      const Tensor ids =
          lc::stack({batch[0], batch[1] + users, lc::randint(users, table.rows(), batch.size(1))});
      optimizer.zero_grad();
      const Tensor rows = table(ids.slice(1, group.rank(), std::nullopt, group.size()));
      const Tensor loss = examples::ranking_loss(rows) + 2e-3 * rows.square().sum();
      loss.backward();
      optimizer.step();
      total += loss.item<double>();
    }
    return group.all_reduce(lc::tensor(total, lc::kDouble)).item<double>() /
           static_cast<double>(pairs.size(1));
  };
  examples::run_epochs(
      flags, table, optimizer, epoch, dist::ShardedCheckpoint(group),
      [&](bool is_due) { return group.all_reduce(lc::tensor(is_due)).item<bool>(); });

  const Tensor whole = table.gather();
  if (group.rank() == 0) examples::print_ranking_quality(whole, data);
}

}  // namespace

int main(int argc, char** argv) try {
  if (dist::ProcessGroup::world().rank() > 0) std::cout.setstate(std::ios::failbit);
  return examples::Program{
      .name = "recommender",
      .summary =
          "Learns to recommend items, on a table that is spread over the ranks. Its checkpoint is "
          "a folder.",
      .own_flags = {{"data", "DIR", "", "with train.mtx and test.mtx, of users by items"}},
      .default_epochs = 10,
      .train = train,
  }
      .run(argc, argv);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
