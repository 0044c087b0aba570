#pragma once

// The maths of each in-place update, written once. A rule changes a parameter `p` and its `kStates`
// running values, given the gradient `g`. V is a vector of lanes, or one number.

#include <concepts>
#include <cstdint>
#include <limits>
#include <variant>

#include "lacuna/tensor/kernels/scalar_math.h"

namespace lacuna {
namespace fn {

inline constexpr int kMaxStates = 3;

template <class V>
inline constexpr auto kSmallestNormal = std::numeric_limits<typename V::Element>::min();
template <std::floating_point T>
inline constexpr T kSmallestNormal<T> = std::numeric_limits<T>::min();

template <class V>
LACUNA_PORTABLE V with_decay(V g, V p, double weight_decay) {
  return weight_decay == 0 ? g : g + V(weight_decay) * p;
}

/// step / scale, except that a zero step stays zero even if the scale is zero. That matches what
/// happens to a row that a sparse gradient leaves out.
template <class V>
LACUNA_PORTABLE V scaled(V step, V scale) {
  return select(step == V(0), step, step / scale);
}

/// Zero in place of a subnormal number. An idle average would decay to one and stay there, and some
/// processors take a hundred times as long over each.
template <class V>
LACUNA_PORTABLE V flushed(V x) {
  return select(abs(x) < V(kSmallestNormal<V>), V(0), x);
}

/// The same for Adam's two moments. The divisor lasts as long as what it divides.
template <class V>
LACUNA_PORTABLE void flush_moments(V& mean, V& mean_square) {
  mean = flushed(mean);
  mean_square = select(mean == V(0), flushed(mean_square), mean_square);
}

struct Accumulate {
  static constexpr int kStates = 0;

  template <class V>
  LACUNA_PORTABLE void operator()(V& p, V g, V* /*state*/) const {
    p = p + g;
  }
};

struct Descent {
  static constexpr int kStates = 0;
  double rate;
  double weight_decay;

  template <class V>
  LACUNA_PORTABLE void operator()(V& p, V g, V* /*state*/) const {
    p = p - V(rate) * with_decay(g, p, weight_decay);
  }
};

struct Momentum {
  static constexpr int kStates = 1;
  double rate;
  double weight_decay;
  double momentum;
  double gradient_weight;
  bool nesterov;

  template <class V>
  LACUNA_PORTABLE void operator()(V& p, V g, V* state) const {
    V& velocity = state[0];
    g = with_decay(g, p, weight_decay);
    velocity = flushed(V(momentum) * velocity) + V(gradient_weight) * g;
    p = p - V(rate) * (nesterov ? g + V(momentum) * velocity : velocity);
  }
};

struct Adagrad {
  static constexpr int kStates = 1;
  double rate;
  double weight_decay;
  double eps;

  template <class V>
  LACUNA_PORTABLE void operator()(V& p, V g, V* state) const {
    V& squares = state[0];
    g = with_decay(g, p, weight_decay);
    squares = squares + g * g;
    p = p - scaled(V(rate) * g, sqrt(squares) + V(eps));
  }
};

/// For Adagrad with one sum for each row: adds the mean square of a row's gradient to `sum`, and
/// returns what to divide that gradient by.
template <class T>
LACUNA_PORTABLE T row_wise_divisor(T& sum, T squares, int64_t width, double eps) {
  sum += squares / static_cast<T>(width);
  const T divisor = sqrt(sum) + static_cast<T>(eps);
  return divisor == 0 ? 1 : divisor;
}

struct Adam {
  static constexpr int kStates = 2;
  double corrected_rate;  // the learning rate over 1 - beta1^t
  double weight_decay;
  double beta1;
  double beta2;
  double root_correction;  // 1 / sqrt(1 - beta2^t)
  double eps;
  double shrinkage;  // AdamW's factor for the parameter

  template <class V>
  LACUNA_PORTABLE void operator()(V& p, V g, V* state) const {
    V& mean = state[0];
    V& mean_square = state[1];
    g = with_decay(g, p, weight_decay);
    mean = V(beta1) * mean + V(1 - beta1) * g;
    mean_square = V(beta2) * mean_square + V(1 - beta2) * g * g;
    flush_moments(mean, mean_square);
    p = p * V(shrinkage) -
        scaled(V(corrected_rate) * mean, sqrt(mean_square) * V(root_correction) + V(eps));
  }
};

/// With kFull it can centre the squares, and has momentum.
template <bool kFull>
struct RmsProp {
  static constexpr int kStates = kFull ? 3 : 1;
  double rate;
  double weight_decay;
  double alpha;
  double eps;
  double momentum;
  bool centered;

  template <class V>
  LACUNA_PORTABLE void operator()(V& p, V g, V* state) const {
    V& mean_square = state[0];
    g = with_decay(g, p, weight_decay);
    mean_square = flushed(V(alpha) * mean_square) + V(1 - alpha) * g * g;
    if constexpr (kFull) {
      V& mean = state[1];
      V& velocity = state[2];
      mean = centered ? flushed(V(alpha) * mean) + V(1 - alpha) * g : V(0);
      const V variance = mean_square - mean * mean;
      velocity = flushed(V(momentum) * velocity) +
                 scaled(g, sqrt(select(variance < V(0), V(0), variance)) + V(eps));
      p = p - V(rate) * velocity;
    } else {
      p = p - V(rate) * scaled(g, sqrt(mean_square) + V(eps));
    }
  }
};

/// Whether a rule is ever asked to compute in T.
template <class Rule, class T>
inline constexpr bool kUpdatesIn = std::floating_point<T> || std::same_as<Rule, Accumulate>;

}  // namespace fn

using UpdateRule = std::variant<fn::Accumulate, fn::Descent, fn::Momentum, fn::Adagrad, fn::Adam,
                                fn::RmsProp<false>, fn::RmsProp<true>>;

}  // namespace lacuna
