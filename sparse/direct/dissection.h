#pragma once

#include <optional>
#include <vector>

#include "lacuna/sparse/adjacency.h"

namespace lacuna::sparse {

/// A nested dissection order of an undirected graph, or nothing if it has no small separator.
///
/// Separators are levels of a breadth-first search (George and Liu, 1978). That takes a fraction of
/// the time of a multilevel partitioner, and does as well on meshes, where dissection matters most.
std::optional<std::vector<int32_t>> dissection_order(const Adjacency& graph);

}  // namespace lacuna::sparse
