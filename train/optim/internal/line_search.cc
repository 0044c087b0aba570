#include "lacuna/train/optim/internal/line_search.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

namespace lacuna::optim {
namespace {

// The minimum of the cubic through two points, kept within a range; its middle if there is none.
double cubic_minimum(const LinePoint& a, const LinePoint& b, double low, double high) {
  const double bend = a.slope + b.slope - 3 * (a.loss - b.loss) / (a.step - b.step);
  const double root = std::copysign(std::sqrt(bend * bend - a.slope * b.slope), b.step - a.step);
  const double step =
      b.step - (b.step - a.step) * (b.slope + root - bend) / (b.slope - a.slope + 2 * root);
  return std::isfinite(step) ? std::clamp(step, std::min(low, high), std::max(low, high))
                             : std::midpoint(low, high);
}

}  // namespace

LinePoint strong_wolfe_search(const std::function<LinePoint(double)>& evaluate,
                              const LinePoint& start, double first_step, double resolution) {
  constexpr double kSufficientDecrease = 1e-4;
  constexpr double kCurvature = 0.9;
  constexpr int kMostTrials = 40;
  // Once there is a bound, an acceptable step lies between it and the best point.
  LinePoint best = start;
  std::optional<LinePoint> bound;
  double step = first_step;
  for (int trial = 0; trial < kMostTrials; ++trial) {
    const LinePoint point = evaluate(step);
    const LinePoint before = best;
    if (!(point.loss <= start.loss + kSufficientDecrease * step * start.slope &&
          point.loss < best.loss && std::isfinite(point.loss + point.slope))) {
      bound = point;
    } else {
      best = point;
      if (std::abs(point.slope) <= -kCurvature * start.slope) break;
      if (point.slope * (point.step - before.step) >= 0) bound = before;
    }
    if (!bound) {
      step = cubic_minimum(before, best, 2 * step, 10 * step);
    } else if (std::abs(bound->step - best.step) > resolution) {
      step = cubic_minimum(best, *bound, std::lerp(best.step, bound->step, 0.1),
                           std::lerp(best.step, bound->step, 0.9));
    } else {
      break;
    }
  }
  return best;
}

}  // namespace lacuna::optim
