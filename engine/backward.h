#pragma once

#include <span>
#include <vector>

#include "lacuna/engine/variable_state.h"

namespace lacuna::engine {

/// Where a pass starts: a place in the graph, and the gradient there.
struct Seed {
  Edge edge;
  Variable grad;
};

struct PassOptions {
  bool retain_graph;
  bool create_graph;
};

/// Accumulates the gradient of every leaf that the seeds lead to. If it throws, no leaf has
/// changed.
void accumulate_into_leaves(std::vector<Seed> seeds, PassOptions options);

/// The gradient at each target, in memory of its own; undefined where the seeds do not lead to it.
/// Only the nodes between the seeds and the targets run.
std::vector<Variable> gradients_at(std::vector<Seed> seeds, std::span<const Edge> targets,
                                   PassOptions options);

}  // namespace lacuna::engine
