#include "lacuna/sparse/algebra/convert.h"

#include <utility>
#include <vector>

#include "lacuna/sparse/algebra/products.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/rows.h"
#include "lacuna/tensor/dense/views.h"

namespace lacuna::sparse {

DenseTensor to_dense(const SparseTensor& x) {
  const Sparsity& sparsity = x.sparsity();
  return dense::reshape(
      dense::put_rows(x.values(), sparsity.positions(), product(sparsity.sizes())), x.sizes());
}

SparseTensor to_layout(const SparseTensor& x, Layout layout) {
  auto [sparsity, order] = x.sparsity().in_layout(layout);
  return {std::move(sparsity), order.defined() ? dense::take_rows(x.values(), order) : x.values()};
}

SparseTensor project(const DenseTensor& x, const Sparsity& onto) {
  const Dims flat = concat(product(onto.sizes()), x.sizes().slice(onto.dim()));
  return {onto, dense::take_rows(dense::reshape(x, flat), onto.positions())};
}

SparseTensor project(const SparseTensor& x, const Sparsity& onto) {
  if (x.sparsity().dim() != onto.dim()) return project(to_dense(x), onto);
  SparseTensor source = to_layout(x, onto.layout());
  if (source.sparsity().is(onto)) return source;
  const Pattern::Common common = onto.pattern().intersect(source.sparsity().pattern());
  return {onto, dense::put_rows(dense::take_rows(source.values(), common.there), common.here,
                                onto.nnz())};
}

SparseTensor merge(std::span<const SparseTensor> pieces) {
  const Sparsity& first = pieces.front().sparsity();
  const auto joined = [&](const auto& part_of) {
    std::vector<DenseTensor> parts;
    parts.reserve(pieces.size());
    for (const SparseTensor& piece : pieces) parts.push_back(part_of(piece));
    return dense::cat("add", parts, 0);
  };
  Coordinates coordinates;
  for (int64_t dim = 0; dim < first.dim(); ++dim) {
    coordinates.push_back(
        joined([&](const SparseTensor& piece) { return piece.sparsity().coordinate(dim); }));
  }
  auto [sparsity, groups] =
      Sparsity::from_coordinates(first.sizes(), std::move(coordinates), first.layout());
  const DenseTensor values = joined([](const SparseTensor& piece) { return piece.values(); });
  // Narrow integers wrap around on overflow, as they do in a sum of dense tensors.
  const DenseTensor terms = is_narrow_integer(values.dtype()) ? dense::cast(values, kLong) : values;
  return {std::move(sparsity), dense::cast(fold_groups(Fold::kSum, groups, terms), values.dtype())};
}

dense::RowGradient as_rows(const SparseTensor& x) {
  const SparseTensor by_row = to_layout(x, kSparse);
  return {dense::contiguous(by_row.values()), by_row.sparsity().positions()};
}

}  // namespace lacuna::sparse
