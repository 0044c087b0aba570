#include "lacuna/sparse/algebra/colouring.h"

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/reduce.h"
#include "lacuna/tensor/dense/rows.h"
#include "lacuna/tensor/support/integers.h"

namespace lacuna::sparse {
namespace {

DenseTensor on_host(const DenseTensor& indices) {
  return dense::cast(dense::to_device(indices, kCPU), kLong);
}

struct HostRows {
  explicit HostRows(const Matrix& matrix)
      : offsets(on_host(by_row(matrix).offsets())),
        columns(on_host(by_row(matrix).coordinate(1))) {}

  std::span<const int64_t> operator[](int64_t row) const {
    const auto* bounds = offsets.data<int64_t>() + row;
    return {columns.data<int64_t>() + bounds[0], columns.data<int64_t>() + bounds[1]};
  }

  DenseTensor offsets;
  DenseTensor columns;
};

// Greedy colouring: each row in turn takes the lowest colour that no earlier row sharing a column
// with it has.
DenseTensor greedy_colours(const Matrix& matrix) {
  const HostRows columns_of(matrix);
  const HostRows rows_of(matrix.t());
  const DenseTensor result = DenseTensor::empty(matrix.rows(), kLong, kCPU);
  auto* colours = result.data<int64_t>();
  std::vector<int64_t> barred_for = {-1};  // by colour, with one that is still unused
  for (int64_t row = 0; row < matrix.rows(); ++row) {
    for (const int64_t column : columns_of[row]) {
      for (const int64_t other : rows_of[column]) {
        if (other >= row) break;
        barred_for[colours[other]] = row;
      }
    }
    colours[row] = std::ranges::find_if(barred_for, [&](int64_t last) { return last != row; }) -
                   barred_for.begin();
    if (colours[row] + 1 == std::ssize(barred_for)) barred_for.push_back(-1);
  }
  return dense::to_device(result, matrix.entries.device());
}

struct ColouringPlan final : Plan {
  explicit ColouringPlan(const Matrix& matrix) {
    colouring.of_row = kept(greedy_colours(matrix));
    const auto [colours, order] = dense::sort_keys(
        dense::take_rows(colouring.of_row, matrix.t().column_of_each()), larger(matrix.rows(), 1));
    colouring.entries = kept(order);
    colouring.count =
        colours.numel() > 0 ? dense::item(colours, colours.numel() - 1).to<int64_t>() + 1 : 0;
    const DenseTensor starts = on_host(dense::count_below(
        colours, dense::arange(colouring.count + 1, 0, 1, kLong, colours.device())));
    colouring.starts.assign(starts.data<int64_t>(), starts.data<int64_t>() + starts.numel());
  }

  Colouring colouring = {};
};

}  // namespace

Colouring colour_rows(const Matrix& matrix) {
  return matrix.entries.plans().with_plan(
      {matrix.transposed ? "column colours" : "row colours"},
      [&] { return std::make_unique<ColouringPlan>(matrix); },
      [](const ColouringPlan& plan) { return plan.colouring; });
}

int64_t longest_row(const Matrix& matrix) {
  if (matrix.entries.count() == 0) return 0;
  return dense::item(dense::reduce("colour", Fold::kMax, matrix.row_groups().counts(), 0))
      .to<int64_t>();
}

}  // namespace lacuna::sparse
