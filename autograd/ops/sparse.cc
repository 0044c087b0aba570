#include "lacuna/autograd/ops/sparse.h"

#include <string>
#include <string_view>
#include <utility>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/internal/sparse_structure.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/engine/linear_nodes.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/launch.h"
#include "lacuna/tensor/dense/views.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna {

using namespace internal;

namespace {

// The arguments of a constructor, checked and brought to one device.
class Assembly {
 public:
  Assembly(std::string_view op, const Tensor& values, IntArrayRef sizes, int64_t sparse_dim,
           const TensorOptions& options)
      : op_(op), sizes_(sizes), sparse_dim_(sparse_dim), options_(options), values_(values) {
    checked_numel(op, sizes);
    if (sparse_dim < 1 || sparse_dim > std::ssize(sizes)) {
      fail(op, "shape ", sizes, " cannot have ", sparse_dim, " sparse dimensions");
    }
    if (dense_of(op, values).dim() == 0 || values.sizes().slice(1) != sizes.slice(sparse_dim)) {
      fail(op, "the values must be a list of entries of shape ", sizes.slice(sparse_dim),
           ", but their shape is ", values.sizes());
    }
    device_ = resolve(options.device_or(values.device()));
  }

  int64_t entries() const { return values_.size(0); }

  DenseTensor indices(const Tensor& given) const {
    if (!options_.has_device()) check_same_device(op_, dense_of(op_, given).device(), device_);
    return dense::to_device(dense_of(op_, given), device_);
  }

  DenseTensor coordinate(std::string_view what, const DenseTensor& given, int64_t dim) const {
    if (given.sizes() != entries()) {
      fail(op_, "there are ", entries(), " values, but ", what, " have shape ", given.sizes());
    }
    return dense::checked_indices(op_, what, given, sizes_[dim]);
  }

  Tensor build(const Coordinates& coordinates, Layout layout) const {
    return finish(assemble(sizes_.slice(0, sparse_dim_), coordinates, values(), layout));
  }

  // For entries that are sorted and distinct already.
  Tensor build(const Sparsity& sparsity) const {
    return finish(make_sparse(sparsity, values().clone()));
  }

 private:
  Tensor values() const { return values_.to(device_, options_.dtype_or(values_.dtype())); }

  Tensor finish(Tensor result) const {
    if (options_.requires_grad()) result.requires_grad_();
    return result;
  }

  std::string_view op_;
  IntArrayRef sizes_;
  int64_t sparse_dim_;
  const TensorOptions& options_;
  const Tensor& values_;
  Device device_;
};

Tensor compressed_tensor(std::string_view op, Layout layout, const Tensor& starts,
                         const Tensor& indices, const Tensor& values, IntArrayRef sizes,
                         const TensorOptions& options) {
  const Traced traced(op);
  const Assembly assembly(op, values, sizes, 2, options);
  const int64_t major = layout == kSparseCsr ? 0 : 1;
  const std::string_view starts_name = major == 0 ? "crow_indices" : "ccol_indices";
  if (dense_of(op, starts).sizes() != sizes[major] + 1) {
    fail(op, "shape ", sizes, " needs ", sizes[major] + 1, ' ', starts_name,
         ", but they have shape ", starts.sizes());
  }
  const DenseTensor minor = assembly.coordinate(major == 0 ? "col_indices" : "row_indices",
                                                assembly.indices(indices), 1 - major);
  const DenseTensor offsets =
      dense::checked_offsets(op, starts_name, assembly.indices(starts), assembly.entries());
  if (dense::ascend_strictly({offsets, minor}))
    return assembly.build({Pattern::from_offsets(offsets, minor, sizes[1 - major]), layout});

  Coordinates coordinates(2);
  coordinates[major] = dense::label_segments(offsets, assembly.entries());
  coordinates[1 - major] = minor;
  return assembly.build(coordinates, layout);
}

Tensor copy_as_long(const DenseTensor& indices) { return Tensor(dense::clone(indices, kLong)); }

const Pattern& pattern_in(std::string_view op, const Tensor& x, Layout layout) {
  const Sparsity& sparsity = sparse_of(op, x).sparsity();
  if (x.layout() != layout) fail(op, "expected layout ", layout, ", but got ", x.layout());
  return sparsity.pattern();
}

// Keeps the entries of a dense tensor that hold anything but zeros.
Tensor sparsify(const Tensor& x, int64_t sparse_dim) {
  const IntArrayRef sizes = x.sizes().slice(0, sparse_dim);
  Tensor is_stored = x != 0;
  if (sparse_dim < x.dim()) is_stored = is_stored.flatten(sparse_dim).sum(-1) != 0;
  const DenseTensor keys = dense::true_positions(dense_of("to_sparse", is_stored));
  return engine::project(x, {Pattern::from_keys(sizes, keys), kSparse});
}

Tensor convert(std::string_view op, const Tensor& x, int64_t sparse_dim, Layout layout) {
  const Traced traced(op);
  if (sparse_dim < 1 || sparse_dim > std::ssize(value_of(op, x).sizes())) {
    fail(op, "shape ", x.sizes(), " cannot have ", sparse_dim, " sparse dimensions");
  }
  if (!x.is_sparse()) return to_layout(sparsify(x, sparse_dim), layout);
  return to_layout(with_sparse_dim(op, x, sparse_dim), layout);
}

}  // namespace

Tensor sparse_coo_tensor(const Tensor& indices, const Tensor& values, IntArrayRef sizes,
                         const TensorOptions& options) {
  constexpr std::string_view kOp = "sparse_coo_tensor";
  const Traced traced(kOp);
  if (dense_of(kOp, indices).dim() != 2) {
    fail(kOp, "the indices must be [sparse dimensions, entries], but their shape is ",
         indices.sizes());
  }
  const Assembly assembly(kOp, values, sizes, indices.size(0), options);
  const DenseTensor all = assembly.indices(indices);
  Coordinates coordinates;
  for (int64_t dim = 0; dim < all.size(0); ++dim) {
    const DenseTensor row = dense::reshape(dense::slice(all, 0, dim, 1), all.size(1));
    coordinates.push_back(
        assembly.coordinate("the indices of dimension " + std::to_string(dim), row, dim));
  }
  return assembly.build(coordinates, kSparse);
}

Tensor sparse_csr_tensor(const Tensor& crow_indices, const Tensor& col_indices,
                         const Tensor& values, IntArrayRef sizes, const TensorOptions& options) {
  return compressed_tensor("sparse_csr_tensor", kSparseCsr, crow_indices, col_indices, values,
                           sizes, options);
}

Tensor sparse_csc_tensor(const Tensor& ccol_indices, const Tensor& row_indices,
                         const Tensor& values, IntArrayRef sizes, const TensorOptions& options) {
  return compressed_tensor("sparse_csc_tensor", kSparseCsc, ccol_indices, row_indices, values,
                           sizes, options);
}

Tensor sparse_bsr_tensor(const Tensor& crow_indices, const Tensor& col_indices,
                         const Tensor& values, IntArrayRef sizes, const TensorOptions& options) {
  constexpr std::string_view kOp = "sparse_bsr_tensor";
  const Traced traced(kOp);
  check_dim(kOp, "the values", values, 3);
  checked_numel(kOp, sizes);
  const int64_t height = values.size(1);
  const int64_t width = values.size(2);
  if (sizes.size() != 2 || height == 0 || width == 0 || sizes[0] % height != 0 ||
      sizes[1] % width != 0)
    fail(kOp, "shape ", sizes, " is not a matrix of whole blocks of ", height, " × ", width);
  const Tensor blocks = compressed_tensor(kOp, kSparseCsr, crow_indices, col_indices, values,
                                          {sizes[0] / height, sizes[1] / width, height, width},
                                          options.requires_grad(false));
  Tensor matrix =
      with_sparse_dim(kOp, blocks, 4).permute({0, 2, 1, 3}).reshape(sizes).to_sparse_csr();
  if (options.requires_grad()) matrix.requires_grad_();
  return matrix;
}

Tensor sparse_eye(int64_t n, const TensorOptions& options) {
  checked_numel("sparse_eye", {n, n});
  return sparse_diag(ones(n, options.requires_grad(false))).requires_grad_(options.requires_grad());
}

Tensor sparse_diag(const Tensor& diagonal) {
  check_dim("sparse_diag", "the diagonal", diagonal, 1);
  const int64_t n = dense_of("sparse_diag", diagonal).numel();
  checked_numel("sparse_diag", {n, n});
  const DenseTensor places = dense::arange(n, 0, 1, dense::index_dtype(n), diagonal.device());
  return assemble({n, n}, {places, places}, diagonal, kSparse);
}

Tensor find_entries(const Tensor& x, const Tensor& indices) {
  constexpr std::string_view kOp = "find_entries";
  const Traced traced(kOp);
  const Sparsity& sparsity = sparse_of(kOp, x).sparsity();
  if (dense_of(kOp, indices).dim() != 2 || indices.size(0) != sparsity.dim())
    fail(kOp, "the indices must be [", sparsity.dim(), ", entries], but their shape is ",
         indices.sizes());
  check_same_device(kOp, x.device(), indices.device());
  Coordinates wanted;
  for (int64_t dim = 0; dim < sparsity.dim(); ++dim)
    wanted.push_back(
        dense::checked_indices(kOp, "the indices", dense_of(kOp, indices[dim]), x.size(dim)));
  if (sparsity.by_column()) std::swap(wanted[0], wanted[1]);
  return copy_as_long(
      dense::find(sparsity.pattern().keys(), ravel(sparsity.pattern().sizes(), wanted)));
}

Tensor incidence_matrix(const Tensor& index, int64_t rows, DType dtype) {
  constexpr std::string_view kOp = "incidence_matrix";
  const Traced traced(kOp);
  check_dim(kOp, "the index", index, 1);
  const int64_t count = dense_of(kOp, index).numel();
  checked_numel(kOp, {rows, count});
  const DenseTensor columns = dense::arange(count, 0, 1, dense::index_dtype(count), index.device());
  const Pattern by_column = Pattern::from_sorted(
      {count, rows},
      {columns, dense::checked_indices(kOp, "the indices", dense_of(kOp, index), rows)});
  return make_sparse({by_column.transposed(), kSparseCsr}, index.new_ones(count, dtype));
}

Tensor prune(const Tensor& x, double threshold) {
  const Traced traced("prune");
  const Tensor small = Tensor(sparse_of("prune", x).values()).abs() <= threshold;
  return keep_entries(x, ~(small.dim() > 1 ? small.flatten(1).all(1) : small));
}

int64_t Tensor::nnz() const { return sparse_of("nnz", *this).sparsity().nnz(); }

int64_t Tensor::sparse_dim() const {
  return is_sparse() ? sparse_of("", *this).sparsity().dim() : 0;
}

Tensor Tensor::values() const {
  const SparseTensor& x = sparse_of("values", *this);
  Tensor result =
      record("values", x.values(),
             wrt(*this, [sparsity = x.sparsity()](Grad g) { return make_sparse(sparsity, g); }));
  mark_view(result, true);
  return result;
}

Tensor Tensor::with_values(const Tensor& values) const {
  constexpr std::string_view kOp = "with_values";
  const Sparsity& sparsity = sparse_of(kOp, *this).sparsity();
  if (dense_of(kOp, values).dim() == 0 || values.size(0) != nnz()) {
    fail(kOp, "the pattern has ", nnz(), " entries, but the values have shape ", values.sizes());
  }
  check_same_device(kOp, device(), values.device());
  checked_numel(kOp, concat(sparsity.sizes(), values.sizes().slice(1)));
  return make_sparse(sparsity, values);
}

Tensor Tensor::indices() const {
  const Sparsity& sparsity = sparse_of("indices", *this).sparsity();
  DenseTensor all = DenseTensor::empty({sparsity.dim(), nnz()}, kLong, device());
  for (int64_t dim = 0; dim < sparsity.dim(); ++dim) {
    dense::copy_into(dense::slice(all, 0, dim, 1), sparsity.coordinate(dim));
  }
  return Tensor(std::move(all));
}

Tensor Tensor::crow_indices() const {
  return copy_as_long(pattern_in("crow_indices", *this, kSparseCsr).offsets());
}

Tensor Tensor::col_indices() const {
  return copy_as_long(pattern_in("col_indices", *this, kSparseCsr).coordinate(1));
}

Tensor Tensor::ccol_indices() const {
  return copy_as_long(pattern_in("ccol_indices", *this, kSparseCsc).offsets());
}

Tensor Tensor::row_indices() const {
  return copy_as_long(pattern_in("row_indices", *this, kSparseCsc).coordinate(1));
}

Tensor Tensor::to_dense() const {
  return value_of("to_dense", *this).sparse() ? Tensor(engine::densify(*this)) : *this;
}

Tensor Tensor::to_sparse() const {
  return to_sparse(is_sparse() ? sparse_dim() : std::ssize(value_of("to_sparse", *this).sizes()));
}

Tensor Tensor::to_sparse(int64_t sparse_dim) const {
  return convert("to_sparse", *this, sparse_dim, kSparse);
}

Tensor Tensor::to_sparse_csr() const { return convert("to_sparse_csr", *this, 2, kSparseCsr); }
Tensor Tensor::to_sparse_csc() const { return convert("to_sparse_csc", *this, 2, kSparseCsc); }

Tensor Tensor::sparse_mask(const Tensor& mask) const {
  constexpr std::string_view kOp = "sparse_mask";
  const Sparsity& sparsity = sparse_of(kOp, mask).sparsity();
  if (value_of(kOp, *this).sizes() != mask.sizes()) {
    fail(kOp, "shape ", sizes(), " differs from the mask's, ", mask.sizes());
  }
  check_same_device(kOp, device(), mask.device());
  const Tensor masked =
      engine::project(is_sparse() ? with_sparse_dim(kOp, *this, sparsity.dim()) : *this, sparsity);
  return sparse_of(kOp, masked).values().storage() == value_of(kOp, *this).stored().storage()
             ? masked.clone()
             : masked;
}

Tensor Tensor::prune(double threshold) const { return lacuna::prune(*this, threshold); }

}  // namespace lacuna
