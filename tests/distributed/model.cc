#include "tests/distributed/model.h"

#include <vector>

namespace lacuna::distributed {
namespace {

constexpr int64_t kRows = 101;
constexpr int64_t kBatch = 12;

template <class Sharded, class Plain, class Options>
std::shared_ptr<nn::Layer> make_table(const std::optional<ProcessGroup>& group,
                                      const Options& options) {
  const Tensor whole = randn({kRows, 3}, Generator(sizeof(Options)));
  if (!group) {
    const auto table = std::make_shared<Plain>(kRows, 3, options);
    table->weight.detach().copy_(whole);
    return table;
  }
  const auto table = std::make_shared<Sharded>(*group, kRows, 3, options);
  table->weight.detach().copy_(table->share_of(whole));
  return table;
}

}  // namespace

Net::Net(const std::optional<ProcessGroup>& group) : group_(group) {
  items_ = register_module("items", make_table<ShardedEmbedding, nn::Embedding>(
                                        group, nn::EmbeddingOptions{.padding_idx = 1}));
  bags_ = register_module("bags", make_table<ShardedEmbeddingBag, nn::EmbeddingBag>(
                                      group, EmbeddingBagOptions{.padding_idx = 0}));
  manual_seed(0);
  const Tensor pattern = skewed_matrix(5, 3, 12).to_sparse_csc();
  manual_seed(group ? group->rank() : 0);  // only rank 0's counts
  copied_ = register_module("copied", std::make_shared<nn::Embedding>(kRows, 3));
  head_ = register_module(
      "head", std::make_shared<nn::Sequential>(nn::SparseLinear(pattern), tanh, nn::Linear(5, 2)));
  rare_ = register_parameter("rare", randn(2));
  register_parameter("unused", randn(4));
  to(kDouble);
}

Tensor Net::loss(int64_t step) const {
  const int64_t size = kBatch / (group_ ? group_->size() : 1);
  const int64_t first = size * (group_ ? group_->rank() : 0);
  const Tensor ids =
      (rand({kBatch, 6}, Generator(step)).pow(3) * kRows).to(kLong).narrow(0, first, size);
  const Tensor x = items_->forward(ids.select(1, 0)) * items_->forward(ids.select(1, 1)) +
                   bags_->forward(ids) + copied_->forward(ids.select(1, 2));
  Tensor scores = head_->forward(x);
  // Only the first example uses one parameter, and gives another a dense gradient in some steps.
  if (first == 0)
    scores = cat({scores.narrow(0, 0, 1) * (step % 3 == 2 ? rare_ * copied_->weight.mean() : rare_),
                  scores.slice(0, 1)});
  return cross_entropy(scores, (ids.select(1, 3) > 9).to(kLong));
}

std::vector<Tensor> Net::whole_parameters() const {
  std::vector<Tensor> all = parameters();
  for (size_t i = 0; const auto& layer : {items_, bags_}) {
    if (const auto* table = dynamic_cast<const ShardedTable*>(layer.get()))
      all[i++] = table->gather();
  }
  return all;
}

Trainer::Trainer(const std::optional<ProcessGroup>& group, const DataParallelOptions& options)
    : net(group), optimizer(net.parameters(), {.lr = 0.05}) {
  if (!group) return;
  replicas = std::make_unique<DataParallel>(*group, net, options);
  checkpoint = std::make_unique<ShardedCheckpoint>(*group);
  checkpoint->add("net", net)
      .add("optimizer", optimizer)
      .add("steps", steps)
      .add("generator", default_generator());
}

Tensor Trainer::step() {
  optimizer.zero_grad();
  const Tensor loss = net.loss(steps++);
  replicas ? replicas->backward(loss) : loss.backward();
  optimizer.step();
  return loss.detach();
}

void expect_as_one_process(const Trainer& run) {
  Trainer alone;
  while (alone.steps < run.steps) alone.step();
  const std::vector<Tensor> expected = alone.net.parameters();
  for (size_t i = 0; const Tensor& found : run.net.whole_parameters())
    EXPECT_TRUE(near(found, expected[i++], 1e-9)) << "parameter " << i - 1;
}

}  // namespace lacuna::distributed
