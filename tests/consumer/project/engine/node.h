#pragma once

// It has the name of one of Lacuna's headers.

namespace engine {

struct Node {
  double weight = 3;
};

}  // namespace engine
