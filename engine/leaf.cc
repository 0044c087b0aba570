#include "lacuna/engine/leaf.h"

#include <algorithm>
#include <vector>

#include "lacuna/engine/accumulation.h"

namespace lacuna::engine {

void Leaf::commit(std::span<Contribution> contributions) {
  // Passes on different threads take their locks in one order.
  std::ranges::sort(contributions, {}, &Contribution::leaf);
  std::vector<Accumulation> sums;
  std::vector<std::unique_lock<std::mutex>> locks;
  sums.reserve(contributions.size());
  locks.reserve(contributions.size());
  for (auto& [leaf, grad] : contributions) {
    locks.emplace_back(leaf->mutex_);
    sums.emplace_back(leaf->grad_, leaf->grad_.defined() ? std::move(grad) : own(std::move(grad)));
  }
  for (Accumulation& sum : sums) sum.commit();
}

}  // namespace lacuna::engine
