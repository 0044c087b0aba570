// Node classification with a two-layer graph convolutional network (Kipf and Welling, ICLR 2017).
// The graph and the nodes' features are both sparse, and stay so.

#include <cmath>
#include <iostream>

#include "examples/support/citation_graph.h"
#include "examples/support/program.h"
#include "examples/support/progress.h"
#include "lacuna/lacuna.h"

namespace {

namespace lc = lacuna;
using lc::Tensor;

constexpr int64_t kHidden = 16;
constexpr double kDropout = 0.5;

// D^-1/2 (A + I) D^-1/2: each node mixes itself with its neighbours, weighted by their degrees.
Tensor propagation_matrix(const Tensor& adjacency) {
  const Tensor nodes = lc::arange(adjacency.size(0));
  const Tensor identity =
      lc::sparse_coo_tensor(lc::stack({nodes, nodes}), lc::ones(nodes.sizes()), adjacency.sizes());
  const Tensor linked = adjacency + identity;
  const Tensor scale = linked.sum(1).rsqrt();
  return (scale.unsqueeze(1) * linked * scale).to_sparse_csr();
}

Tensor glorot(int64_t inputs, int64_t outputs) {
  const double bound = std::sqrt(6.0 / static_cast<double>(inputs + outputs));
  return lc::empty({inputs, outputs}).uniform_(-bound, bound).requires_grad_();
}

void train(const examples::Flags& flags) {
  const auto graph = examples::CitationGraph::load(flags.data);
  const Tensor propagate = propagation_matrix(graph.adjacency);
  const Tensor features = graph.features / lc::maximum(graph.features.abs().sum(1, true), 1e-12);

  const Tensor first = glorot(features.size(1), kHidden);
  const Tensor second = glorot(kHidden, graph.classes);
  const auto predict = [&](const Tensor& nodes, bool training) {
    const auto convolve = [&](const Tensor& x, const Tensor& weight) {
      return propagate.matmul(lc::dropout(x, kDropout, training).matmul(weight));
    };
    return convolve(convolve(features, first).relu(), second).index_select(0, nodes);
  };

  // As in the paper, only the first layer's weights decay.
  lc::optim::Adam first_optimizer({first}, {.lr = 0.01, .weight_decay = 5e-4});
  lc::optim::Adam second_optimizer({second}, {.lr = 0.01});
  const Tensor train_labels = graph.labels.index_select(0, graph.train_nodes);
  examples::Progress progress(flags.epochs);
  for (int64_t epoch = 0; epoch < flags.epochs; ++epoch) {
    first_optimizer.zero_grad();
    second_optimizer.zero_grad();
    const Tensor loss = lc::cross_entropy(predict(graph.train_nodes, true), train_labels);
    loss.backward();
    first_optimizer.step();
    second_optimizer.step();
    progress.finish_epoch(loss.item<double>());
  }

  const lc::NoGradGuard no_grad;
  const Tensor right =
      predict(graph.test_nodes, false).argmax(1) == graph.labels.index_select(0, graph.test_nodes);
  std::cout << "test accuracy: " << right.to(lc::kFloat).mean().item<double>() << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  return examples::Program{
      .name = "gcn",
      .summary = "Classifies the nodes of a graph with a graph convolutional network.",
      .data_files = "adjacency.mtx, features.mtx, labels.mtx and split.mtx",
      .default_epochs = 200,
      .train = train,
  }
      .run(argc, argv);
}
