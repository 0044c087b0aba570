#pragma once

#include <cstdint>
#include <string>

#include "lacuna/lacuna.h"

namespace examples {

/// Documents that cite each other, each with some words and a topic.
struct CitationGraph {
  /// Reads a folder of Matrix Market files, or generates a graph if its name is empty.
  static CitationGraph load(const std::string& folder);

  lacuna::Tensor adjacency;  // sparse [nodes, nodes], symmetric
  lacuna::Tensor features;   // sparse [nodes, words]
  lacuna::Tensor labels;     // [nodes]
  lacuna::Tensor train_nodes;
  lacuna::Tensor test_nodes;
  int64_t classes;
};

}  // namespace examples
