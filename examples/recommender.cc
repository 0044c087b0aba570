// Recommendation with the Bayesian personalised ranking loss (Rendle et al., UAI 2009). As matrix
// factorisation the table's gradient is sparse, so a step touches only the rows of its batch. With
// layers it is LightGCN (He et al., SIGIR 2020), which smooths the table over the graph of
// interactions.

#include <memory>
#include <stdexcept>
#include <string>

#include "examples/support/interactions.h"
#include "examples/support/ranking.h"
#include "examples/support/training.h"
#include "lacuna/lacuna.h"

namespace {

namespace lc = lacuna;
using lc::Tensor;

constexpr int64_t kWidth = 64;

// Users and then items are the nodes of one graph, whose edges are the interactions.
Tensor interaction_graph(const Tensor& chosen) {
  const int64_t nodes = chosen.size(0) + chosen.size(1);
  const Tensor places = chosen.indices() + lc::tensor({{int64_t{0}}, {chosen.size(0)}});
  const Tensor half = lc::sparse_coo_tensor(places, chosen.values(), {nodes, nodes});
  return lc::nn::normalized_adjacency(half + half.t(), /*self_loops=*/false);
}

struct Model : lc::nn::Module {
  Model(const Tensor& chosen, int64_t depth)
      : users(chosen.size(0)),
        items(chosen.size(1)),
        layers(depth),
        graph(layers > 0 ? interaction_graph(chosen) : Tensor()),
        table(register_parameter("table", 0.01 * lc::randn({users + items, kWidth}))) {}

  // Each node's own row, averaged with what reaches it in one step, in two, and so on.
  Tensor embeddings() const {
    Tensor total = table;
    for (int64_t layer = 0; layer < layers; ++layer) total = table + graph.matmul(total);
    return layers > 0 ? total / (layers + 1) : total;
  }

  Tensor loss(const Tensor& user_ids, const Tensor& item_ids) const {
    const Tensor ids = lc::stack(
        {user_ids, item_ids + users, lc::randint(users, users + items, item_ids.sizes())});
    const Tensor own = lc::embedding(table, ids);
    return examples::ranking_loss(layers > 0 ? lc::embedding(embeddings(), ids) : own) +
           (layers > 0 ? 5e-5 : 2e-3) * own.square().sum();
  }

  int64_t users;
  int64_t items;
  int64_t layers;
  Tensor graph;
  Tensor table;
};

std::unique_ptr<lc::optim::Optimizer> optimizer_for(const Model& model, const std::string& name) {
  using namespace lc::optim;
  const auto table = model.parameters();
  if (name == "adagrad")
    return std::make_unique<Adagrad>(table, AdagradOptions{.lr = model.layers > 0 ? 0.3 : 0.05});
  // Once a pointer to the table is taken, AdamW no longer leaves the idle rows for later.
  if (name == "eager_adamw") model.table.data_ptr();
  if (name == "adamw" || name == "eager_adamw")
    return std::make_unique<AdamW>(table, AdamWOptions{.lr = 0.005});
  if (name == "lazy_adam") return std::make_unique<LazyAdam>(table, LazyAdamOptions{.lr = 0.005});
  throw std::invalid_argument("--optimizer must be adagrad, adamw, eager_adamw or lazy_adam");
}

void train(const examples::Flags& flags) {
  const auto data = examples::Interactions::load(flags.text("data"));
  Model model(data.train, flags.count("layers"));
  const auto optimizer = optimizer_for(model, flags.text("optimizer"));
  const Tensor pairs = data.train.indices();

  examples::run_epochs(flags, model, *optimizer, [&] {
    double total = 0;
    for (const Tensor& batch :
         pairs.index_select(1, lc::randperm(pairs.size(1))).split(flags.count("batch"), 1)) {
      optimizer->zero_grad();
      const Tensor loss = model.loss(batch[0], batch[1]);
      loss.backward();
      optimizer->step();
      total += loss.item<double>();
    }
    return total / static_cast<double>(pairs.size(1));
  });
  examples::print_ranking_quality(model.embeddings(), data);
}

}  // namespace

int main(int argc, char** argv) {
  return examples::Program{
      .name = "recommender",
      .summary = "Learns to recommend items, from generated interactions unless --data is given.",
      .own_flags = {{"data", "DIR", "", "with train.mtx and test.mtx, of users by items"},
                    {"layers", "N", "0", "of LightGCN; 0 is matrix factorisation"},
                    {"optimizer", "O", "adagrad", "adagrad, adamw, eager_adamw or lazy_adam"},
                    {"batch", "N", "8192", "interactions in a step"}},
      .default_epochs = 10,
      .train = train,
  }
      .run(argc, argv);
}
