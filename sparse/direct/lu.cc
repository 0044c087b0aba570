// The matrix is scaled, and its columns are permuted to put large entries on the diagonal. It is
// then factorised in the fronts of its symmetrised pattern. A row without a stable pivot in its own
// front is delayed, which makes the fronts above larger than the analysis said.

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <memory>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "lacuna/sparse/direct/analysis.h"
#include "lacuna/sparse/direct/factorize.h"
#include "lacuna/sparse/direct/lu_front.h"
#include "lacuna/sparse/direct/matching.h"
#include "lacuna/sparse/direct/right_sides.h"
#include "lacuna/tensor/runtime/error.h"

namespace lacuna::sparse {
namespace {

class Lu {
 public:
  Lu(const char* op, const Pattern& pattern, const DenseTensor& values)
      : matrix_(Adjacency::of_rows(op, pattern)),
        values_(values),
        matching_(Matching::of(op, matrix_, values.data<double>())) {
    const Plan::Key key = {.purpose = "lu"};
    analysis_ = std::static_pointer_cast<Analysis>(pattern.plans().find(key));
    if (!analysis_ || analysis_->column_of_row != matching_.column_of_row)
      pattern.plans().keep(key, analysis_ = std::make_shared<Analysis>(op, matrix_, Factors::kLu,
                                                                       matching_.column_of_row));

    const cpu::Scratch<double> scaled(values.numel());
    matrix_.for_each_pair([&, from = values.data<double>(), to = scaled.data()](
                              int32_t row, int32_t column) mutable {
      *to++ =
          std::ldexp(*from++, matching_.row_exponents[row] + matching_.column_exponents[column]);
    });
    fronts_.resize(analysis_->front_count());
    analysis_->for_each_front([&](int32_t front) { factor_front(op, front, scaled.data()); });
  }

  int64_t entries() const { return values_.numel(); }

  // Iterative refinement goes on for as long as it halves the componentwise backward error of any
  // right side.
  template <class Y>
  void solve(std::span<Y> x, bool transposed) const {
    constexpr int kMostRefinements = 8;
    const auto improves = [](double error, double last) {
      return error > 2 * std::numeric_limits<double>::epsilon() && error < last / 2;
    };
    const cpu::Scratch<Y> b(std::ssize(x));
    const cpu::Scratch<Y> storage(std::ssize(x));
    const std::span residual(storage.data(), x.size());
    std::ranges::copy(x, b.data());
    substitute(x, transposed);
    Y last_errors;
    last_errors.fill(HUGE_VAL);
    for (int step = 0; step < kMostRefinements; ++step) {
      std::copy_n(b.data(), x.size(), residual.data());
      const Y errors = subtract_product<Y>(x, residual, transposed);
      if (std::ranges::equal(errors, last_errors, std::not_fn(improves))) return;
      last_errors = errors;
      substitute(residual, transposed);
      for (size_t i = 0; i < x.size(); ++i) x[i] += residual[i];
    }
  }

 private:
  struct Front {
    int64_t size() const { return std::ssize(unknowns) / 2; }
    std::span<const int32_t> rows() const { return std::span(unknowns).first(size()); }
    std::span<const int32_t> columns() const { return std::span(unknowns).last(size()); }
    DenseRows pivot_rows() const { return {factors->data(), size()}; }
    DenseRows multipliers() const { return {pivot_rows()[pivots], pivots}; }  // of the other rows

    int64_t pivots = 0;
    int64_t delayed = 0;
    std::vector<int32_t> unknowns;
    Doubles factors;
    Doubles whole;  // until the parent has taken its update
  };

  // What the children have delayed goes between the front's own unknowns and its border.
  void factor_front(const char* op, int32_t number, const double* values) {
    const Analysis& plan = *analysis_;
    Front& front = fronts_[number];
    const int64_t width = plan.width(number);
    for (const auto side : {&Front::rows, &Front::columns}) {
      front.unknowns.append_range(std::views::iota(plan.starts[number], plan.starts[number + 1]));
      for (const int32_t child : plan.children[number])
        front.unknowns.append_range(
            (fronts_[child].*side)().subspan(fronts_[child].pivots, fronts_[child].delayed));
      front.unknowns.append_range(plan.borders[number]);
    }
    const int64_t size = front.size();
    const int64_t candidates = size - plan.borders.degree(number);
    const auto shifted = [&](int64_t place) {
      return place < width ? place : place + candidates - width;
    };

    front.whole = new_doubles(size * size);
    const DenseRows matrix = {front.whole->data(), size};
    cpu::parallel_each(size, size, [&](int64_t row) { std::fill_n(matrix[row], size, 0); });
    for (const Analysis::Entry& entry : plan.entries_of(number))
      matrix[shifted(entry.row)][shifted(entry.column)] = values[entry.value];
    std::vector<int64_t> places;
    for (int64_t next = width; const int32_t child : plan.children[number]) {
      places.assign_range(std::views::iota(next, next + fronts_[child].delayed));
      next += fronts_[child].delayed;
      places.append_range(plan.places_of(child) | std::views::transform(shifted));
      take_update(fronts_[child], places, matrix);
    }

    const std::span unknowns(front.unknowns);
    const auto pivots =
        LuFront{matrix, candidates, unknowns.first(size), unknowns.last(size)}.eliminate();
    if (!pivots) fail(op, "the matrix is singular: its factorisation met a zero pivot");
    front.pivots = *pivots;
    front.delayed = candidates - *pivots;
    if (*pivots == size) {
      front.factors = std::move(front.whole);
      return;
    }
    front.factors = new_doubles(*pivots * (2 * size - *pivots));
    std::copy_n(matrix.data, *pivots * size, front.factors->data());
    for (int64_t row = *pivots; row < size; ++row)
      std::copy_n(matrix[row], *pivots, front.multipliers()[row - *pivots]);
  }

  static void take_update(Front& child, std::span<const int64_t> places, DenseRows to) {
    const DenseRows from = {child.whole->data(), child.size()};
    cpu::parallel_each(std::ssize(places), std::ssize(places), [&](int64_t i) {
      double* row = to[places[i]];
      for (const double* term = from[child.pivots + i] + child.pivots; const int64_t place : places)
        row[place] += *term++;
    });
    child.whole.reset();
  }

  template <class Y>
  static void solve_lower(const Front& front, Y* x) {
    for (int64_t k = 1; k < front.pivots; ++k) x[k] += dot_product(front.pivot_rows()[k], x, k);
    for (int64_t k = front.pivots; k < front.size(); ++k)
      x[k] += dot_product(front.multipliers()[k - front.pivots], x, front.pivots);
  }

  template <class Y>
  static void solve_lower_transposed(const Front& front, Y* x) {
    for (int64_t k = front.pivots; k < front.size(); ++k)
      add_multiple(x, front.multipliers()[k - front.pivots], x[k], front.pivots);
    for (int64_t k = front.pivots - 1; k > 0; --k) add_multiple(x, front.pivot_rows()[k], x[k], k);
  }

  // In a transposed system the rows and the columns change roles, and so do L and U.
  template <class Y>
  void substitute(std::span<Y> b, bool transposed) const {
    const auto size = std::ssize(b);
    const cpu::Scratch<Y> y(size);
    const cpu::Scratch<Y> x(size);
    const cpu::Scratch<Y> local(size);
    const auto scaled = [](const Y& sides, int exponent) {
      return sides.map([=](double each) { return std::ldexp(each, exponent); });
    };
    const auto line_of = [&](int64_t unknown, bool is_column) {
      const int32_t row = analysis_->order[unknown];
      const int32_t column = matching_.column_of_row[row];
      return is_column ? std::pair(column, matching_.column_exponents[column])
                       : std::pair(row, matching_.row_exponents[row]);
    };
    for (int64_t i = 0; i < size; ++i) {
      const auto [line, exponent] = line_of(i, transposed);
      y[i] = scaled(b[line], exponent);
    }
    for (const Front& front : fronts_) {
      const auto equations = transposed ? front.columns() : front.rows();
      for (int64_t k = 0; k < front.size(); ++k) local[k] = y[equations[k]];
      transposed ? front.pivot_rows().solve_upper_transposed(front.pivots, local.data())
                 : solve_lower(front, local.data());
      for (int64_t k = 0; k < front.size(); ++k) y[equations[k]] = local[k];
    }
    for (const Front& front : fronts_ | std::views::reverse) {
      const auto equations = transposed ? front.columns() : front.rows();
      const auto unknowns = transposed ? front.rows() : front.columns();
      for (int64_t k = 0; k < front.size(); ++k)
        local[k] = k < front.pivots ? y[equations[k]] : x[unknowns[k]];
      transposed ? solve_lower_transposed(front, local.data())
                 : front.pivot_rows().solve_upper(front.pivots, local.data());
      for (int64_t k = 0; k < front.pivots; ++k) x[unknowns[k]] = local[k];
    }
    for (int64_t i = 0; i < size; ++i) {
      const auto [line, exponent] = line_of(i, !transposed);
      b[line] = scaled(x[i], exponent);
    }
  }

  // Turns b into the residual, and returns the largest |residual| / (|matrix|·|x| + |b|).
  template <class Y>
  Y subtract_product(std::span<const Y> x, std::span<Y> b, bool transposed) const {
    const auto magnitudes = [](const Y& sides) {
      return sides.map([](double each) { return std::abs(each); });
    };
    const cpu::Scratch<Y> sizes(std::ssize(b));
    std::ranges::transform(b, sizes.data(), magnitudes);
    const double* value = values_.data<double>();
    matrix_.for_each_pair([&](int32_t row, int32_t column) {
      if (transposed) std::swap(row, column);
      const Y term = x[column] * -*value++;
      b[row] += term;
      sizes[row] += magnitudes(term);
    });
    Y errors = {};
    for (int64_t row = 0; row < std::ssize(b); ++row) {
      for (size_t i = 0; i < errors.size(); ++i) {
        if (b[row][i] != 0) errors[i] = std::max(errors[i], std::abs(b[row][i]) / sizes[row][i]);
      }
    }
    return errors;
  }

  Adjacency matrix_;
  DenseTensor values_;
  Matching matching_;
  std::shared_ptr<Analysis> analysis_;
  std::vector<Front> fronts_;
};

}  // namespace

Solver factorize_lu(const char* op, const Pattern& pattern, const DenseTensor& values) {
  return [factors = std::make_shared<const Lu>(op, pattern, values)](const DenseTensor& right,
                                                                     bool transposed) {
    return solve_columns(right, 16 * factors->entries(),
                         [&](auto b) { factors->solve(b, transposed); });
  };
}

}  // namespace lacuna::sparse
