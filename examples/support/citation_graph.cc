#include "examples/support/citation_graph.h"

#include <algorithm>
#include <stdexcept>

#include "examples/support/planted.h"

namespace examples {
namespace {

namespace lc = lacuna;

// The codes of split.mtx.
constexpr int kTrain = 1;
constexpr int kValidation = 2;
constexpr int kTest = 3;

}  // namespace

CitationGraph CitationGraph::generate(int64_t nodes, int64_t words, int64_t citations) {
  constexpr int64_t kTopics = 7;
  if (nodes < 2 * kTopics)
    throw std::invalid_argument("a graph needs at least " + std::to_string(2 * kTopics) + " nodes");
  const int64_t open = nodes - std::min<int64_t>(1000, nodes / 2);
  const lc::Tensor cites = PlantedLinks{nodes, nodes, kTopics, citations, 0.75}.draw();
  return {.adjacency = lc::ones_like(cites + cites.t()),
          .features = PlantedLinks{nodes, 200 * kTopics, kTopics, words, 0.3}.draw(),
          .labels = lc::arange(nodes) % kTopics,
          .train_nodes = lc::arange(std::min(20 * kTopics, open)),
          .open_nodes = lc::arange(open),
          .test_nodes = lc::arange(open, nodes),
          .classes = kTopics};
}

CitationGraph CitationGraph::read(const std::string& folder) {
  const auto read_file = [&](const char* name) {
    return lc::io::read_matrix_market(folder + "/" + name).to(lc::default_device());
  };
  const lc::Tensor adjacency = read_file("adjacency.mtx").to_sparse().to(lc::kFloat);
  const lc::Tensor features = read_file("features.mtx").to_sparse().to(lc::kFloat);
  const lc::Tensor labels = read_file("labels.mtx").to_dense().flatten().to(lc::kLong);
  const lc::Tensor split = read_file("split.mtx").to_dense().flatten();
  for (const int64_t nodes : {adjacency.size(1), features.size(0), labels.numel(), split.numel()}) {
    if (nodes != adjacency.size(0)) {
      throw std::runtime_error("the files in " + folder + " differ in their number of nodes");
    }
  }
  const auto nodes_in = [&](int part) {
    lc::Tensor nodes = lc::nonzero(split == part).flatten();
    if (nodes.numel() > 0) return nodes;
    throw std::runtime_error(folder + "/split.mtx marks no node with " + std::to_string(part));
  };
  return {.adjacency = adjacency,
          .features = features,
          .labels = labels,
          .train_nodes = nodes_in(kTrain),
          .open_nodes = lc::nonzero((split != kValidation) & (split != kTest)).flatten(),
          .test_nodes = nodes_in(kTest),
          .classes = labels.max().item<int64_t>() + 1};
}

}  // namespace examples
