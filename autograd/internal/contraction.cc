#include "lacuna/autograd/internal/contraction.h"

#include <initializer_list>

#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/sparse_products.h"
#include "lacuna/autograd/internal/sparse_structure.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/matmul.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"

namespace lacuna::internal {

namespace {

Labels filtered(const Labels& a, const Labels& b, bool wanted) {
  Labels kept;
  for (const int64_t label : a) {
    if (std::ranges::contains(b, label) == wanted) kept.push_back(label);
  }
  return kept;
}

// The tensor with one dimension for each group of labels.
Tensor grouped(const Factor& x, std::initializer_list<Labels> groups) {
  Labels order;
  Dims sizes;
  for (const Labels& group : groups) {
    order = concat(order, group);
    sizes.push_back(product(x.sizes_of(group)));
  }
  const Tensor arranged = x.arranged(order);
  return arranged.sizes() == sizes ? arranged : arranged.reshape(sizes);
}

// The same factor without dense dimensions.
Factor with_every_entry(const Factor& x) {
  return {with_sparse_dim("einsum", x.tensor, x.tensor.dim()), x.labels};
}

// The row-major position of each entry in some of its dimensions.
DenseTensor keys_in(const Factor& x, const Labels& some) {
  if (some.empty()) return dense::zeros(x.tensor.nnz(), kInt, x.tensor.device());
  Coordinates coordinates;
  for (const int64_t label : some)
    coordinates.push_back(sparse_of("einsum", x.tensor).sparsity().coordinate(x.dim_of(label)));
  return ravel(x.sizes_of(some), coordinates);
}

// Whether some labels are the rows of a sparse matrix and others its columns. Its own pattern then
// serves, with all that it has cached.
bool is_matrix_of(const Factor& x, const Labels& rows, const Labels& columns) {
  return x.labels.size() == 2 && rows.size() == 1 && columns.size() == 1 && rows[0] != columns[0];
}

sparse::Matrix matrix_of(const Factor& x, const Labels& rows) {
  const sparse::Matrix matrix = as_matrix("einsum", x.tensor);
  return rows[0] == x.labels[0] ? matrix : matrix.t();
}

Factor multiply_elements(const Factor& a, const Factor& b) {
  const Labels all = either(a.labels, b.labels);
  const auto aligned = [&](const Factor& x) {
    Dims sizes;
    for (const int64_t label : all)
      sizes.push_back(std::ranges::contains(x.labels, label) ? x.tensor.size(x.dim_of(label)) : 1);
    const Tensor arranged = x.arranged(among(all, x.labels));
    return arranged.sizes() == sizes ? arranged : arranged.reshape(sizes);
  };
  return {aligned(a) * aligned(b), all};
}

// Both are dense, or both sparse.
Factor multiply_alike(const Factor& a, const Factor& b, const Labels& summed) {
  const Labels batch = apart(among(a.labels, b.labels), summed);
  const Labels left = apart(a.labels, b.labels);
  const Labels right = apart(b.labels, a.labels);
  const Tensor product =
      batch.empty() ? matmul(grouped(a, {left, summed}), grouped(b, {summed, right}))
                    : matmul(grouped(a, {batch, left, summed}), grouped(b, {batch, summed, right}));
  return {shaped(product, concat(a.sizes_of(concat(batch, left)), b.sizes_of(right))),
          concat(concat(batch, left), right)};
}

// SpMM. The rows are the positions in the labels that stay, and only those with entries are
// computed.
Factor multiply_sparse_by_dense(const Factor& a, const Factor& b, const Labels& summed) {
  const Labels kept = apart(a.labels, summed);
  const Labels shared = among(a.labels, b.labels);
  const Labels free = apart(b.labels, a.labels);
  const Labels labels = concat(kept, free);
  const Tensor table = b.arranged(concat(shared, free))
                           .reshape(concat(product(b.sizes_of(shared)), b.sizes_of(free)));
  if (is_matrix_of(a, kept, shared))
    return {spmm(matrix_of(a, kept), a.tensor.values(), table), labels};

  const Dims sizes = a.sizes_of(kept);
  const Groups rows(keys_in(a, kept), product(sizes));
  const DenseTensor row_of_each = sparse::spread(
      rows, dense::arange(rows.size(), 0, 1, dense::index_dtype(rows.size()), table.device()));
  const Tensor matrix = assemble({kept.empty() ? 1 : rows.size(), table.size(0)},
                                 {row_of_each, keys_in(a, shared)}, a.tensor.values(), kSparse);
  const Tensor values = spmm(as_matrix("einsum", matrix), matrix.values(), table);
  return {kept.empty() ? shaped(values, b.sizes_of(free))
                       : make_sparse({Pattern::from_keys(sizes, rows.keys()), kSparse}, values),
          labels};
}

}  // namespace

Labels among(const Labels& a, const Labels& b) { return filtered(a, b, true); }
Labels apart(const Labels& a, const Labels& b) { return filtered(a, b, false); }

Dims Factor::sizes_of(const Labels& some) const {
  Dims sizes;
  for (const int64_t label : some) sizes.push_back(tensor.size(dim_of(label)));
  return sizes;
}

Tensor Factor::arranged(const Labels& order) const {
  if (IntArrayRef(order) == labels) return tensor;
  Dims dims;
  for (const int64_t label : order) dims.push_back(dim_of(label));
  return (tensor.is_sparse() ? with_every_entry(*this).tensor : tensor).permute(dims);
}

Factor sum_out(const Factor& x, const Labels& needed) {
  const Labels kept = among(x.labels, needed);
  if (kept.size() == x.labels.size()) return x;
  if (x.tensor.is_sparse() && !kept.empty()) {
    const Factor entries = with_every_entry(x);
    Coordinates coordinates;
    for (const int64_t label : kept) coordinates.push_back(keys_in(entries, {label}));
    return {assemble(x.sizes_of(kept), coordinates, entries.tensor.values(), kSparse), kept};
  }
  Dims dims;
  for (const int64_t label : apart(x.labels, needed)) dims.push_back(x.dim_of(label));
  return {x.tensor.sum(dims), kept};
}

Factor contract(const Factor& a, const Factor& b, const Labels& needed) {
  if (b.tensor.is_sparse() && !a.tensor.is_sparse()) return contract(b, a, needed);
  const Labels summed = apart(a.labels, needed);
  if (summed.empty()) return multiply_elements(a, b);
  if (a.tensor.is_sparse() && !b.tensor.is_sparse())
    return multiply_sparse_by_dense(with_every_entry(a), b, summed);
  // A batch of dot products is quicker without a matrix product.
  if (a.labels.size() == b.labels.size() && apart(a.labels, b.labels).empty())
    return sum_out(multiply_elements(a, b), needed);
  return multiply_alike(a, b, summed);
}

Factor contract_at_entries(const Factor& mask, const Factor& a, const Factor& b) {
  const Factor entries = with_every_entry(mask);
  const Labels rows = among(mask.labels, a.labels);
  const Labels columns = among(mask.labels, b.labels);
  const Labels summed = apart(a.labels, mask.labels);
  const Tensor left = grouped(a, {rows, summed});
  const Tensor right = grouped(b, {columns, summed});
  Tensor dots;
  if (is_matrix_of(entries, rows, columns)) {
    dots = sddmm(matrix_of(entries, rows), left, right);
  } else {
    const Dims sizes = {left.size(0), right.size(0)};
    checked_numel("einsum", sizes);
    const auto [pairs, entries_of_each] =
        Pattern::from_coordinates(sizes, {keys_in(entries, rows), keys_in(entries, columns)});
    dots = spread(entries_of_each, sddmm({pairs}, left, right));
  }
  return {entries.tensor.with_values(entries.tensor.values() * dots), mask.labels};
}

}  // namespace lacuna::internal
