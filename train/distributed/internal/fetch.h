#pragma once

#include <memory>
#include <vector>

#include "lacuna/autograd/tensor.h"
#include "lacuna/train/distributed/internal/route.h"

namespace lacuna::distributed {

/// Collective. Returns the distinct rows of each leg of a route, from their owners. `shares` has
/// this rank's share of each table. The gradients go back together too.
std::vector<Tensor> fetch(const char* op, const std::shared_ptr<const Route>& route,
                          const std::vector<Tensor>& shares);

}  // namespace lacuna::distributed
