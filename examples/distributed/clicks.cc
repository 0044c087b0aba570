// The model of ../clicks.cc on several processes. Each holds a share of every table and a copy of
// the other layers, and takes its part of every batch.

#include <iostream>
#include <vector>

#include "examples/support/click_model.h"
#include "examples/support/training.h"
#include "lacuna/lacuna.h"
#include "lacuna/train/distributed/distributed.h"

namespace {

namespace lc = lacuna;
namespace dist = lacuna::distributed;
using examples::Impressions;
using lc::Tensor;
using enum examples::ClickLog::Part;

constexpr int64_t kBatch = 512;

void train(const examples::Flags& flags) {
  const auto group = dist::ProcessGroup::world();
  const examples::ClickLog log(flags.text("data"));
  examples::ClickModel<dist::ShardedEmbeddingBagCollection> model(group);
  const dist::DataParallel replicas(group, model);
  lc::optim::AdamW optimizer = model.optimizer();

  const auto epoch = [&] {
    double total = 0;
    double count = 0;
    log.for_each_batch(kTraining, kBatch, [&](const Impressions& batch) {
      optimizer.zero_grad();
      const Tensor loss = model.loss(batch.share(group.rank(), group.size()));
      replicas.backward(loss);
      optimizer.step();
      total += loss.item<double>();
      count += static_cast<double>(batch.labels.numel());
    });
    return group.all_reduce(lc::tensor(total, lc::kDouble)).item<double>() / count;
  };
  examples::run_epochs(
      flags, model, optimizer, epoch, dist::ShardedCheckpoint(group),
      [&](bool is_due) { return group.all_reduce(lc::tensor(is_due)).item<bool>(); });

  const lc::NoGradGuard no_grad;
  std::vector<Tensor> logits;
  std::vector<Tensor> labels;
  log.for_each_batch(kTest, kBatch, [&](const Impressions& batch) {
    const Impressions own = batch.share(group.rank(), group.size());
    logits.push_back(model.logits(own));
    labels.push_back(own.labels);
  });
  const auto of_all_ranks = [&](const auto& own) {
    return lc::cat(group.all_gather(lc::cat(own)));
  };
  const Tensor all_logits = of_all_ranks(logits);
  const double auc = lc::metrics::auc(all_logits, of_all_ranks(labels));
  std::cout << "auc: " << auc << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  if (dist::ProcessGroup::world().rank() > 0) std::cout.setstate(std::ios::failbit);
  return examples::Program{
      .name = "clicks",
      .summary =
          "Predicts clicks on advertisements, with tables that are spread over the ranks. Its "
          "checkpoint is a folder.",
      .own_flags = {{"data", "FILE", "", "in Criteo's format; every tenth line is for testing"}},
      .default_epochs = 1,
      .train = train,
  }
      .run(argc, argv);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
