#pragma once

// What any number of steps without a gradient do to a row, at the cost of one.
//
// For SGD and RMSprop such a step is linear, so a run of them is a product of matrices. Adam also
// moves the weight by a·m / (s + e), where m is the row's first moment and s the root of its second
// at the start of the run. The numbers a and e depend only on the steps. With e₀ the first e,
//
//   1 / (s + e) = 1 / (s + e₀) · (1 + 2 Σ qⁿ Tₙ(x)) / r
//
// where r = √(e / e₀), q = (1 − r) / (1 + r), x = (e₀ − s) / (e₀ + s), and Tₙ are the Chebyshev
// polynomials. So each step adds to the coefficients of one series in x, which serves every row
// that has been idle for as long. Since e changes slowly, q is small and a few terms suffice.

#include <cstdint>
#include <limits>

#include "lacuna/tensor/kernels/update_rules.h"

namespace lacuna::fn {

/// A linear map of a weight, its momentum, and two averages that only decay.
struct IdleMap {
  /// This map, and then another.
  template <class T>
  LACUNA_PORTABLE IdleMap then(const IdleMap& next) const {
    const auto kept = [](double x) { return abs(x) < kSmallestNormal<T> ? 0 : x; };
    return {kept(next.weight * weight + next.weight_from_momentum * momentum_from_weight),
            kept(next.weight * weight_from_momentum + next.weight_from_momentum * momentum),
            kept(next.momentum_from_weight * weight + next.momentum * momentum_from_weight),
            kept(next.momentum_from_weight * weight_from_momentum + next.momentum * momentum),
            {kept(next.averages[0] * averages[0]), kept(next.averages[1] * averages[1])}};
  }

  double weight = 1;
  double weight_from_momentum = 0;
  double momentum_from_weight = 0;
  double momentum = 1;
  double averages[2] = {1, 1};
};

/// A step of a rule with a gradient of zero.
struct IdleStep {
  IdleMap map;
  /// Which of the rule's states are the momentum and the two averages; -1 for none.
  int states[kMaxStates] = {-1, -1, -1};

  // As in fn::Adam, whose second moment is the first average. All are zero for a linear rule.
  double corrected_rate = 0;
  double root_correction = 0;
  double eps = 0;
};

/// A run of idle steps, but for the coefficients of its series.
template <class T>
struct IdleRun {
  static constexpr int kMostTerms = 8 * sizeof(T);
  static constexpr double kNegligible = std::numeric_limits<T>::epsilon() / 8;

  /// The coefficients that a step adds are `first`·(1, 2q, 2q², ...).
  struct Addition {
    double first = 0;
    double q = 0;
    int terms = 0;  // that matter, counted up to one more than there is room for
  };

  /// Whether the row's momentum can still move it by more than a rounding error of a step.
  LACUNA_PORTABLE bool is_moving() const {
    return map.averages[0] > 0 &&
           map.momentum * map.momentum > kNegligible * kNegligible * map.averages[0];
  }

  LACUNA_PORTABLE Addition extend(const IdleStep& step) {
    map = map.then<T>(step.map);
    if (step.eps == 0 || !is_moving()) return {};
    const double root_decay = sqrt(map.averages[0]);
    const double e = step.eps / (root_decay * step.root_correction);
    if (first_e == 0) first_e = e;
    const double r = sqrt(e / first_e);
    const double share = map.momentum / root_decay / r;  // of a step with fresh moments
    Addition addition = {share * step.corrected_rate / step.root_correction, (1 - r) / (1 + r), 1};
    double rest = 2 * share / (1 - abs(addition.q));  // a bound on the terms that are left out
    while (addition.terms <= kMostTerms && !(abs(rest *= addition.q) < kNegligible))
      ++addition.terms;
    return addition;
  }

  IdleMap map;
  double first_e = 0;
};

/// The steps that a row has missed.
template <class T>
struct Gap {
  LACUNA_PORTABLE void extend(const IdleStep& step) {
    const auto [first, q, count] = run.extend(step);
    fade *= step.map.weight;
    if (abs(fade) < kSmallestNormal<T>) fade = 0;
    if (count == 0) return;
    double added = first;
    const int more = count < IdleRun<T>::kMostTerms ? count : IdleRun<T>::kMostTerms;
    for (int n = 0; n < terms || n < more; ++n, added *= n == 1 ? 2 * q : q)
      series[n] = static_cast<T>((n < terms ? fade * series[n] : 0) + added);
    terms = terms < more ? more : terms;
    fade = 1;
  }

  IdleRun<T> run;
  double fade = 1;  // the weight decay since the series last changed
  int terms = 0;
  T series[IdleRun<T>::kMostTerms];
};

/// Takes elements of a row across a gap. V is a vector of T, or one number.
template <class V, class T>
class CatchUp {
 public:
  LACUNA_PORTABLE explicit CatchUp(const Gap<T>& gap) : CatchUp(gap, gap.run.map) {}

  /// Replaces each of N second moments by Σ a / (s + e), or by 1 for a linear rule. Clenshaw's
  /// recurrence is a long chain of dependent steps, so several run side by side.
  template <int N>
  LACUNA_PORTABLE void find_reaches(V (&moments)[N]) const {
    if (terms_ == 0) {
      for (V& each : moments) each = V(1);
      return;
    }
    V twice_x[N];
    V last[N];
    V before[N];
    LACUNA_UNROLL
    for (int i = 0; i < N; ++i) {
      moments[i] = V(1) / (sqrt(moments[i]) + first_e_);
      twice_x[i] = multiply_add(V(4) * first_e_, moments[i], V(-2));
      last[i] = V(series_[terms_ - 1]);
      before[i] = V(0);
    }
    for (int n = terms_ - 2; n >= 0; --n) {
      LACUNA_UNROLL
      for (int i = 0; i < N; ++i) {
        const V next = multiply_add(twice_x[i], last[i], V(series_[n]) - before[i]);
        before[i] = last[i];
        last[i] = next;
      }
    }
    LACUNA_UNROLL
    for (int i = 0; i < N; ++i)
      moments[i] = moments[i] * multiply_add(V(-0.5) * twice_x[i], before[i], last[i]);
  }

  /// `state` has the momentum and the two averages.
  LACUNA_PORTABLE void operator()(V& p, V* state, V reach) const {
    const V momentum = state[0];
    state[0] = momentum_ * momentum;
    if (is_coupled_) state[0] = multiply_add(momentum_from_weight_, p, state[0]);
    p = multiply_add(from_momentum_, momentum * reach, weight_ * p);
    state[1] = first_average_ * state[1];
    state[2] = flushed(second_average_ * state[2]);
    flush_moments(state[0], state[1]);
  }

 private:
  LACUNA_PORTABLE CatchUp(const Gap<T>& gap, const IdleMap& map)
      : weight_(static_cast<T>(map.weight)),
        from_momentum_(static_cast<T>(gap.terms > 0 ? -gap.fade : map.weight_from_momentum)),
        momentum_from_weight_(static_cast<T>(map.momentum_from_weight)),
        momentum_(static_cast<T>(map.momentum)),
        first_average_(static_cast<T>(map.averages[0])),
        second_average_(static_cast<T>(map.averages[1])),
        first_e_(static_cast<T>(gap.run.first_e)),
        series_(gap.series),
        terms_(gap.terms),
        is_coupled_(map.momentum_from_weight != 0) {}

  V weight_;
  V from_momentum_;
  V momentum_from_weight_;
  V momentum_;
  V first_average_;
  V second_average_;
  V first_e_;
  const T* series_;
  int terms_;
  bool is_coupled_;
};

/// Adds a step to gap `i`, of which gap `newest` starts here. If a device has a bad index to
/// report, which the word at `halt` says, it leaves the step out as it does the update.
template <class T>
struct ExtendGap {
  Gap<T>* gaps;
  int64_t newest;
  IdleStep step;
  const uint32_t* halt;

  LACUNA_PORTABLE void operator()(int64_t i) const {
    if (i == newest) gaps[i] = {};
    if (!halt || *halt == 0) gaps[i].extend(step);
  }
};

}  // namespace lacuna::fn
