#pragma once

#include <cmath>
#include <functional>
#include <vector>

#include "tests/operations/cases.h"

namespace table {

/// A tensor as plain numbers, for references to read. A dimension of size 1 takes any index.
class Plain {
 public:
  Plain() = default;

  /// `current` is the index of the element that is being computed.
  Plain(const Tensor& x, const Dims* current);

  int size(int dim) const { return static_cast<int>(sizes_[dim]); }
  int count() const { return static_cast<int>(numbers_.size()); }
  double flat(int position) const { return numbers_.at(position); }

  template <class... Index>
  double operator()(Index... index) const {
    return numbers_.at(position({index...}));
  }

  /// The element that broadcasts to the current one.
  operator double() const {
    return numbers_.at(position(IntArrayRef(*current_).slice(current_->size() - sizes_.size())));
  }

  /// Where among the stored numbers an element is, or -1.
  template <class... Index>
  int slot(Index... index) const {
    return static_cast<int>(slots_.at(position({index...}))) - 1;
  }
  template <class... Index>
  bool has(Index... index) const {
    return slot(index...) >= 0;
  }

 private:
  int64_t position(IntArrayRef index) const;

  Dims sizes_;
  std::vector<double> numbers_;
  std::vector<double> slots_;
  const Dims* current_ = nullptr;
};

/// Some numbers, and what references want to know of them.
struct Terms {
  double sum() const;
  double product() const;
  double mean() const { return sum() / static_cast<double>(all.size()); }
  double variance(int correction) const;
  double log_sum_exp() const;
  double sorted(int rank) const;
  double min() const { return sorted(0); }
  double max() const { return sorted(static_cast<int>(all.size()) - 1); }
  double or_zero(double (Terms::*reduce)() const) const {
    return all.empty() ? 0 : (this->*reduce)();
  }

  std::vector<double> all;
};

/// `term(t)` for each t below `count` for which `wanted(t)` holds.
Terms terms(int count, const std::function<bool(int)>& wanted,
            const std::function<double(int)>& term);

/// Element `row` of the solution of a system, by Gaussian elimination.
double solution(int size, const std::function<double(int, int)>& matrix,
                const std::function<double(int)>& right, int row);

/// The mean of `count` values, weighted by the softmax of their scores, or 0 if all scores are −∞.
double attended(int count, const std::function<double(int)>& score,
                const std::function<double(int)>& value);

/// What a row with `kRandom` draws for a stored number, and the factor that dropout of 0.4 makes of
/// it.
double uniform_number(int slot);
double dropout_factor(int slot);

/// Python's `%`, and the position to which it wraps an index.
inline double wrapped(double a, double b) { return a - b * std::floor(a / b); }
inline int wrapped(int index, int size) { return (index % size + size) % size; }

/// The nearest number that has so many significant bits.
double rounded(double x, int bits);

#define OVER_IF(t, count, wanted, term)                              \
  terms(                                                             \
      count, [&]([[maybe_unused]] int t) -> bool { return wanted; }, \
      [&]([[maybe_unused]] int t) -> double { return term; })
#define OVER(t, count, term) OVER_IF(t, count, true, term)
#define SUM(t, count, term) OVER(t, count, term).sum()

}  // namespace table
