// A = RᵀR, with R upper triangular. Fronts hold the negated matrix, so that every update is a sum.
// That negates R too, which changes nothing.

#include <algorithm>
#include <cmath>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "lacuna/sparse/direct/analysis.h"
#include "lacuna/sparse/direct/dense_rows.h"
#include "lacuna/sparse/direct/factorize.h"
#include "lacuna/sparse/direct/right_sides.h"
#include "lacuna/tensor/runtime/error.h"

namespace lacuna::sparse {
namespace {

class Cholesky {
 public:
  Cholesky(const char* op, std::shared_ptr<const Analysis> analysis, const double* values)
      : op_(op), analysis_(std::move(analysis)) {
    const Analysis& plan = *analysis_;
    for (int32_t front = 0; front < plan.front_count(); ++front)
      starts_.push_back(starts_.back() + plan.width(front) * size_of(front));
    factor_ = new_doubles(starts_.back());
    std::vector<Doubles> updates(plan.front_count());
    plan.for_each_front([&](int32_t front) { factor_front(front, values, updates); });
  }

  int64_t entries() const { return starts_.back(); }

  template <class Y>
  void solve(std::span<Y> b) const {
    const Analysis& plan = *analysis_;
    const cpu::Scratch<Y> x(std::ssize(b));
    const cpu::Scratch<Y> local(std::ssize(b));
    const auto with_front = [&](int32_t front, bool is_forward) {
      const int64_t width = plan.width(front);
      Y* own = &x[plan.starts[front]];
      std::copy_n(own, width, local.data());
      for (int64_t i = width; const int32_t unknown : plan.borders[front]) local[i++] = x[unknown];
      is_forward ? rows_of(front).solve_upper_transposed(width, local.data())
                 : rows_of(front).solve_upper(width, local.data());
      std::copy_n(local.data(), width, own);
      if (!is_forward) return;
      for (int64_t i = width; const int32_t unknown : plan.borders[front]) x[unknown] = local[i++];
    };
    for (int64_t i = 0; i < std::ssize(b); ++i) x[i] = b[plan.order[i]];
    for (int32_t front = 0; front < plan.front_count(); ++front) with_front(front, true);
    for (int32_t front = plan.front_count() - 1; front >= 0; --front) with_front(front, false);
    for (int64_t i = 0; i < std::ssize(b); ++i) b[plan.order[i]] = x[i];
  }

 private:
  int64_t size_of(int32_t front) const {
    return analysis_->width(front) + analysis_->borders.degree(front);
  }
  DenseRows rows_of(int32_t front) const {
    return {factor_->data() + starts_[front], size_of(front)};
  }

  // The border's update starts as the product of the pivot rows, so it is never cleared. The
  // children's updates are therefore added in two parts, before and after.
  void factor_front(int32_t front, const double* values, std::vector<Doubles>& updates) const {
    const Analysis& plan = *analysis_;
    const int64_t width = plan.width(front);
    const int64_t border = plan.borders.degree(front);
    const DenseRows rows = rows_of(front);
    std::fill_n(rows.data, width * rows.length, 0);
    for (const Analysis::Entry& entry : plan.entries_of(front))
      rows[entry.row][entry.column] = -values[entry.value];
    for (const int32_t child : plan.children[front])
      extend_add(rows, 0, width, plan.places_of(child), updates[child]);
    factor_rows(rows, 0, width);

    updates[front] = new_doubles(border * border);
    const DenseRows update = {updates[front]->data(), border};
    cpu::multiply_into({update.data, border, rows.transposed_from(0, width), rows.from(0, width),
                        border, border, width},
                       cpu::Part::kUpperTriangle);
    for (const int32_t child : plan.children[front]) {
      extend_add(update, width, rows.length, plan.places_of(child), updates[child]);
      updates[child].reset();
    }
  }

  // Adds those rows of a child's update whose places are in [begin, end) to a matrix that starts at
  // `begin`.
  static void extend_add(DenseRows to, int64_t begin, int64_t end, std::span<const int32_t> places,
                         const Doubles& update) {
    const auto size = std::ssize(places);
    const int64_t first = std::ranges::lower_bound(places, begin) - places.begin();
    const int64_t last = std::ranges::lower_bound(places, end) - places.begin();
    cpu::parallel_each(last - first, size,
                       [=, from = DenseRows{update->data(), size}](int64_t offset) {
                         const int64_t i = first + offset;
                         double* row = to[places[i] - begin];
                         for (int64_t j = i; j < size; ++j) row[places[j] - begin] += from[i][j];
                       });
  }

  // Recursion leaves nearly all of the work to matrix products.
  void factor_rows(DenseRows rows, int64_t begin, int64_t end) const {
    constexpr int64_t kBase = 6;
    if (end - begin > kBase) {
      const int64_t middle = end - ceil_div((end - begin) / 2, kBase) * kBase;
      factor_rows(rows, begin, middle);
      cpu::multiply_into({rows[middle] + middle, rows.length, rows.transposed_from(begin, middle),
                          rows.from(begin, middle), end - middle, rows.length - middle,
                          middle - begin, /*adds=*/true},
                         cpu::Part::kUpperTriangle);
      return factor_rows(rows, middle, end);
    }
    for (int64_t k = begin; k < end; ++k) {
      for (int64_t j = begin; j < k; ++j)
        add_multiple(rows[k] + k, rows[j] + k, rows[j][k], rows.length - k);
      if (!(rows[k][k] < 0))
        fail(op_,
             "the matrix is not positive definite: its factorisation met a pivot that is not "
             "positive");
      const double scale = 1 / std::sqrt(-rows[k][k]);
      for (double& element : std::span(rows[k] + k, rows.length - k)) element *= scale;
    }
  }

  const char* op_;
  std::shared_ptr<const Analysis> analysis_;
  std::vector<int64_t> starts_ = {0};
  Doubles factor_;
};

}  // namespace

Solver factorize_cholesky(const char* op, const Pattern& pattern, const DenseTensor& values) {
  const auto analysis = pattern.plans().shared_plan({.purpose = "cholesky"}, [&] {
    return std::make_shared<Analysis>(op, Adjacency::of_rows(op, pattern), Factors::kCholesky);
  });
  return [factors = std::make_shared<const Cholesky>(op, analysis, values.data<double>())](
             const DenseTensor& right, bool /*transposed*/) {
    return solve_columns(right, factors->entries(), [&](auto b) { factors->solve(b); });
  };
}

}  // namespace lacuna::sparse
