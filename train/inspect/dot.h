#pragma once

#include <string>

#include "lacuna/train/nn/module.h"

namespace lacuna {

/// The graph that leads to a tensor, for Graphviz: each operation with the layout, dtype, shape and
/// device of its results. Leaves take the given names, such as a module's named_parameters().
std::string to_dot(const Tensor& output, const nn::NamedTensors& names = {});

}  // namespace lacuna
