#pragma once

/// \file
/// Drawings of a graph.

#include <string>

#include "lacuna/train/nn/module.h"

namespace lacuna {

/// Describes the graph that leads to a tensor in Graphviz's DOT language. Each operation is shown
/// with the layout, dtype, shape and device of its results. Leaves are labelled with `names`, such
/// as those of nn::Module::named_parameters().
std::string to_dot(const Tensor& output, const nn::NamedTensors& names = {});

}  // namespace lacuna
