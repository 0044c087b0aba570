#pragma once

#include <cstdint>
#include <string>

#include "lacuna/lacuna.h"

namespace examples {

/// Documents that cite each other, each with some words and a topic.
struct CitationGraph {
  /// Reads a folder of Matrix Market files.
  static CitationGraph read(const std::string& folder);
  /// Each document has about so many words and citations, which lean toward its own topic.
  static CitationGraph generate(int64_t nodes, int64_t words, int64_t citations);

  lacuna::Tensor adjacency;    // sparse [nodes, nodes], symmetric
  lacuna::Tensor features;     // sparse [nodes, words]
  lacuna::Tensor labels;       // [nodes]
  lacuna::Tensor train_nodes;  // a few of each class
  lacuna::Tensor open_nodes;   // all that are not held out for validation or test
  lacuna::Tensor test_nodes;
  int64_t classes;
};

}  // namespace examples
