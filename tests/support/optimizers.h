#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "lacuna/lacuna.h"

namespace lacuna {

using OptimizerMaker = std::function<std::unique_ptr<optim::Optimizer>(const std::vector<Tensor>&)>;

template <class Kind, class Options>
OptimizerMaker maker(Options options) {
  return [=](const std::vector<Tensor>& all) { return std::make_unique<Kind>(all, options); };
}

}  // namespace lacuna
