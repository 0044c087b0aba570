#pragma once

#include <vector>

#include "lacuna/sparse/adjacency.h"

namespace lacuna::sparse {

/// The vertices of an undirected graph in Eigen's approximate minimum degree order, which puts
/// dense rows last without looking at them again.
std::vector<int32_t> minimum_degree_order(const Adjacency& graph);

}  // namespace lacuna::sparse
