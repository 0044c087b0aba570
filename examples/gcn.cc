// Node classification with two layers of graph convolution (Kipf and Welling, ICLR 2017) or of
// graph attention (Veličković et al., ICLR 2018). The graph and the nodes' features are both
// sparse, and stay so.

#include <iostream>
#include <stdexcept>

#include "examples/support/citation_graph.h"
#include "examples/support/training.h"
#include "lacuna/lacuna.h"

namespace {

namespace lc = lacuna;
using lc::Tensor;

struct Convolutional : lc::nn::Module {
  Convolutional(int64_t features, int64_t classes)
      : first(register_module<lc::nn::GraphConv>("first", features, 16,
                                                 lc::nn::LinearOptions{.bias = false})),
        second(register_module<lc::nn::GraphConv>("second", 16, classes,
                                                  lc::nn::LinearOptions{.bias = false})) {}

  Tensor forward(const Tensor& graph, const Tensor& x) const {
    const Tensor hidden = first(graph, lc::dropout(x, 0.5, is_training())).relu();
    return second(graph, lc::dropout(hidden, 0.5, is_training()));
  }

  // As in the paper, only the first layer's weights decay.
  lc::optim::Adam optimizer() const {
    lc::optim::Adam adam(first.parameters(), {.lr = 0.01, .weight_decay = 5e-4});
    adam.add_param_group(second.parameters(), {.lr = 0.01});
    return adam;
  }

  lc::nn::GraphConv& first;
  lc::nn::GraphConv& second;
};

struct Attentional : lc::nn::Module {
  using Options = lc::nn::GraphAttentionOptions;

  Attentional(int64_t features, int64_t classes)
      : first(register_module<lc::nn::GraphAttention>("first", features, 8,
                                                      Options{.heads = 8, .dropout = 0.6})),
        second(register_module<lc::nn::GraphAttention>("second", 64, classes,
                                                       Options{.dropout = 0.6})) {}

  Tensor forward(const Tensor& graph, const Tensor& x) const {
    const Tensor hidden = lc::elu(first(graph, lc::dropout(x, 0.6, is_training())));
    return second(graph, lc::dropout(hidden, 0.6, is_training()));
  }

  lc::optim::Adam optimizer() const {
    return lc::optim::Adam(parameters(), {.lr = 0.005, .weight_decay = 5e-4});
  }

  lc::nn::GraphAttention& first;
  lc::nn::GraphAttention& second;
};

template <class Model>
void train(const examples::Flags& flags) {
  using examples::CitationGraph;
  const auto data = flags.text("data").empty()
                        ? CitationGraph::generate(2800, /*words=*/18, /*citations=*/2)
                        : CitationGraph::read(flags.text("data"));
  const Tensor graph = lc::nn::normalized_adjacency(data.adjacency);
  const Tensor features = lc::normalize(data.features, {.p = 1});

  Model model(features.size(1), data.classes);
  lc::optim::Adam optimizer = model.optimizer();
  const auto scores_of = [&](const Tensor& nodes) {
    return model.forward(graph, features).index_select(0, nodes);
  };
  const Tensor train_labels = data.labels.index_select(0, data.train_nodes);

  examples::run_epochs(flags, model, optimizer, [&] {
    optimizer.zero_grad();
    const Tensor loss = lc::cross_entropy(scores_of(data.train_nodes), train_labels);
    loss.backward();
    optimizer.step();
    return loss.item<double>();
  });

  const lc::NoGradGuard no_grad;
  model.eval();
  const Tensor test_labels = data.labels.index_select(0, data.test_nodes);
  std::cout << "test accuracy: " << lc::metrics::accuracy(scores_of(data.test_nodes), test_labels)
            << '\n';
}

void train_chosen_model(const examples::Flags& flags) {
  if (flags.text("model") == "gcn") return train<Convolutional>(flags);
  if (flags.text("model") == "gat") return train<Attentional>(flags);
  throw std::invalid_argument("--model must be gcn or gat");
}

}  // namespace

int main(int argc, char** argv) {
  return examples::Program{
      .name = "gcn",
      .summary = "Classifies the nodes of a graph, a generated one unless --data is given.",
      .own_flags = {{"data", "DIR", "",
                     "with adjacency.mtx, features.mtx, labels.mtx and split.mtx"},
                    {"model", "M", "gcn", "gcn for convolution, or gat for attention"}},
      .default_epochs = 200,
      .train = train_chosen_model,
  }
      .run(argc, argv);
}
