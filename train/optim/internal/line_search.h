#pragma once

#include <functional>

#include "lacuna/autograd/tensor.h"

namespace lacuna::optim {

/// A function's value and slope after a step of some length along a line.
struct LinePoint {
  double step;
  double loss;
  double slope;
  Tensor gradient;
};

/// Searches from a point of step 0 and negative slope for one that meets the strong Wolfe
/// conditions (Nocedal and Wright, 2006, section 3.5). If it finds none before the steps that are
/// left differ by less than `resolution`, it returns the lowest point, which may be the start.
LinePoint strong_wolfe_search(const std::function<LinePoint(double step)>& evaluate,
                              const LinePoint& start, double first_step, double resolution);

}  // namespace lacuna::optim
