#include "lacuna/sparse/adjacency.h"

#include <algorithm>
#include <ranges>

#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/runtime/error.h"
#include "lacuna/tensor/support/integers.h"

namespace lacuna::sparse {

Adjacency Adjacency::of_rows(std::string_view op, const EntryList& matrix) {
  if (dense::index_dtype(larger(matrix.count(), std::ranges::max(matrix.sizes()))) != kInt)
    fail(op, "a matrix of shape ", matrix.sizes(), " with ", matrix.count(),
         " entries is too large for this");
  const DenseTensor offsets = dense::cast(matrix.rows_on_host().offsets, kLong);
  const DenseTensor columns = dense::cast(matrix.rows_on_host().members, kInt);
  return {{std::from_range, std::span(offsets.data<int64_t>(), offsets.numel())},
          {std::from_range, std::span(columns.data<int32_t>(), columns.numel())}};
}

Adjacency Adjacency::transposed(int64_t target_count) const {
  return of_pairs(target_count, [&](const auto& add) {
    this->for_each_pair([&](int32_t from, int32_t to) { add(to, from); });
  });
}

}  // namespace lacuna::sparse
