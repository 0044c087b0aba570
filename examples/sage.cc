// Node classification with GraphSAGE (Hamilton, Ying and Leskovec, NeurIPS 2017). Each step trains
// on a sampled neighbourhood of a few nodes, so its cost does not grow with the graph. A background
// thread draws the next sample meanwhile.

#include <iostream>
#include <utility>
#include <vector>

#include "examples/support/citation_graph.h"
#include "examples/support/training.h"
#include "lacuna/lacuna.h"

namespace {

namespace lc = lacuna;
using examples::CitationGraph;
using lc::Tensor;

struct Batch {
  Batch(const CitationGraph& data, const lc::data::NeighborSampler& sampler, const Tensor& seeds)
      : sample(sampler.sample(seeds)),
        features(data.features.index_select(0, sample.nodes)),
        labels(data.labels.index_select(0, seeds)) {}

  lc::data::NeighborSample sample;
  Tensor features;
  Tensor labels;
};

struct Sage : lc::nn::Module {
  Sage(int64_t features, int64_t classes)
      : first(register_module<lc::nn::SAGEConv>("first", features, 64)),
        second(register_module<lc::nn::SAGEConv>("second", 64, classes)) {}

  Tensor forward(const Batch& batch) const {
    const std::vector<Tensor>& blocks = batch.sample.blocks;
    const Tensor hidden = first(blocks[0], batch.features).relu();
    return second(blocks[1], lc::dropout(hidden, 0.5, is_training()));
  }

  lc::nn::SAGEConv& first;
  lc::nn::SAGEConv& second;
};

void train(const examples::Flags& flags) {
  const CitationGraph data =
      flags.text("data").empty()
          ? CitationGraph::generate(flags.count("nodes"), /*words=*/6, /*citations=*/5)
          : CitationGraph::read(flags.text("data"));
  std::cout << data.adjacency.size(0) << " nodes, " << data.adjacency.nnz() << " edges\n";

  const lc::data::NeighborSampler sampler(data.adjacency, {10, 10});
  lc::data::DataLoader loader(
      data.open_nodes.numel(), {.batch_size = 256},
      [&](const Tensor& chosen) { return Batch(data, sampler, data.open_nodes.index({chosen})); });
  Sage model(data.features.size(1), data.classes);
  lc::optim::Adam optimizer(model.parameters(), {.lr = 0.005, .weight_decay = 5e-4});

  const auto epoch = [&] {
    Tensor total = lc::zeros({}, lc::kDouble);
    for (const Batch& batch : loader) {
      optimizer.zero_grad();
      const Tensor loss = lc::cross_entropy(model.forward(batch), batch.labels);
      loss.backward();
      optimizer.step();
      total += loss.detach();
    }
    return total.item<double>() / static_cast<double>(loader.size());
  };
  lc::io::Checkpoint checkpoint;
  checkpoint.add("loader", loader);
  examples::run_epochs(flags, model, optimizer, epoch, std::move(checkpoint));

  // The test keeps every neighbour.
  const lc::NoGradGuard no_grad;
  model.eval();
  const Batch test(data, lc::data::NeighborSampler(data.adjacency, {-1, -1}), data.test_nodes);
  std::cout << "test accuracy: " << lc::metrics::accuracy(model.forward(test), test.labels) << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  return examples::Program{
      .name = "sage",
      .summary =
          "Classifies the nodes of a graph from sampled neighbourhoods, a generated one unless "
          "--data is given.",
      .own_flags = {{"data", "DIR", "",
                     "with adjacency.mtx, features.mtx, labels.mtx and split.mtx"},
                    {"nodes", "N", "5000", "of the generated graph, which has ten edges for each"}},
      .default_epochs = 10,
      .train = train,
  }
      .run(argc, argv);
}
