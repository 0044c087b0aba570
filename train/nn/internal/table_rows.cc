#include "lacuna/train/nn/internal/table_rows.h"

#include <string_view>
#include <utility>

#include "lacuna/autograd/grad_mode.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/sparse_structure.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/join.h"
#include "lacuna/engine/leaf.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"

namespace lacuna::nn {
namespace {

constexpr std::string_view kTable = "HashEmbedding";

Tensor with_more_rows(const Tensor& x, int64_t rows) {
  if (!x.defined()) return x;
  if (x.is_sparse())
    return internal::make_sparse(row_sparsity(sparse_of(kTable, x).sparsity().coordinate(0), rows),
                                 x.values());
  return cat({x, x.new_zeros({1, 1}).expand({rows - x.size(0), x.size(1)})});
}

}  // namespace

void grow_table(const Tensor& table, int64_t rows) {
  const NoGradGuard no_grad;
  engine::Value grown = value_of(kTable, with_more_rows(table, rows));
  leaf_of(table)->grow(grown, with_more_rows(table.grad(), rows));
  engine::VariableState::of(kTable, table).set_value(std::move(grown));
}

void forget_table_rows(const Tensor& table, const DenseTensor& rows) {
  const NoGradGuard no_grad;
  if (const Tensor grad = table.grad(); grad.defined()) {
    const DenseTensor dropped = dense::to_device(rows, table.device());
    if (grad.is_sparse()) {
      const Tensor place(dense::find(dropped, sparse_of(kTable, grad).sparsity().coordinate(0)));
      table.mutable_grad() = internal::keep_entries(grad, place < 0);
    } else {
      table.mutable_grad() = grad.index_fill(0, Tensor(dropped), 0);
    }
  }
  for (const auto& keeper : leaf_of(table)->row_keepers()) keeper->forget_rows(rows);
}

}  // namespace lacuna::nn
