#include "examples/support/citation_graph.h"

#include <stdexcept>

#include "examples/support/planted.h"

namespace examples {
namespace {

namespace lc = lacuna;

// The codes of split.mtx.
constexpr int kTrain = 1;
constexpr int kTest = 3;

CitationGraph generate() {
  constexpr int64_t kTopics = 7;
  constexpr int64_t kNodes = 400 * kTopics;
  const lc::Tensor cites = PlantedLinks{kNodes, kNodes, kTopics, 2, 0.75}.draw();
  return {.adjacency = lc::ones_like(cites + cites.t()),
          .features = PlantedLinks{kNodes, 200 * kTopics, kTopics, 18, 0.3}.draw(),
          .labels = lc::arange(kTopics).expand({kNodes / kTopics, kTopics}).flatten(),
          .train_nodes = lc::arange(20 * kTopics),
          .test_nodes = lc::arange(kNodes - 1000, kNodes),
          .classes = kTopics};
}

CitationGraph read(const std::string& folder) {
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
  return {adjacency,        features,        labels,
          nodes_in(kTrain), nodes_in(kTest), labels.max().item<int64_t>() + 1};
}

}  // namespace

CitationGraph CitationGraph::load(const std::string& folder) {
  return folder.empty() ? generate() : read(folder);
}

}  // namespace examples
