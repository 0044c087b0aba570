#include "lacuna/autograd/ops/products.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <string_view>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/masks.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/sparse_structure.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/join.h"
#include "lacuna/autograd/ops/matmul.h"
#include "lacuna/autograd/ops/rearrange.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna {

using namespace internal;

namespace {

Tensor dense_block_diag(const std::vector<Tensor>& blocks, int64_t columns) {
  std::vector<Tensor> bands;
  int64_t start = 0;
  for (const Tensor& block : blocks) {
    bands.push_back(pad(block, {start, columns - start - block.size(1)}));
    start += block.size(1);
  }
  return cat(bands);
}

// Each block's entries follow those of the one before, so they need no sorting. The work for each
// block is only a copy.
Tensor sparse_block_diag(const std::vector<Tensor>& blocks, IntArrayRef sizes) {
  constexpr std::string_view kOp = "block_diag";
  const Layout layout = blocks[0].layout();
  const Device device = blocks[0].device();
  std::vector<Tensor> values;
  std::vector<int64_t> offsets = {0};
  std::array<std::vector<DenseTensor>, 2> places;
  std::array<std::vector<int64_t>, 2> starts = {{{0}, {0}}};
  for (const Tensor& block : blocks) {
    const Tensor matrix = to_layout(with_sparse_dim(kOp, block, 2), layout);
    const Pattern& pattern = sparse_of(kOp, matrix).sparsity().pattern();
    values.push_back(matrix.values());
    offsets.push_back(offsets.back() + pattern.count());
    for (const int axis : {0, 1}) {
      places[axis].push_back(pattern.coordinate(axis));
      starts[axis].push_back(starts[axis].back() + pattern.sizes()[axis]);
    }
  }
  const DenseTensor block_of_each =
      dense::label_segments(dense_of(kOp, tensor(offsets, device)), offsets.back());
  Coordinates coordinates;
  for (const int axis : {0, 1}) {
    const Tensor shifts =
        tensor(starts[axis], dtype(dense::index_dtype(starts[axis].back())).device(device));
    coordinates.push_back(
        dense_of(kOp, Tensor(dense::cat(kOp, places[axis], 0)) + take(shifts, block_of_each)));
  }
  const Dims own = layout == kSparseCsc ? Dims{sizes[1], sizes[0]} : sizes.dims();
  return make_sparse({Pattern::from_sorted(own, coordinates), layout}, cat(values));
}

}  // namespace

Tensor addmm(const Tensor& input, const Tensor& a, const Tensor& b, Scalar beta, Scalar alpha) {
  constexpr std::string_view kOp = "addmm";
  const Traced traced(kOp);
  check_dim(kOp, "the first matrix", a, 2);
  check_dim(kOp, "the second matrix", b, 2);
  check_same_dtype_and_device(kOp, input, a);
  check_same_dtype_and_device(kOp, a, b);
  const Tensor product = autocasts(a.dtype()) ? mm(a, b) : mm(unrounded(a), unrounded(b));
  if (!broadcasts_to(input.sizes(), product.sizes()))
    fail(kOp, "an input of shape ", input.sizes(), " does not fit a product of shape ",
         product.sizes());
  const Tensor scaled = alpha.to<double>() == 1 ? product : product * alpha;
  return (beta.to<bool>() ? add(scaled, unrounded(input), beta) : scaled)
      .to(autocasts(input.dtype()) ? product.dtype() : input.dtype());
}

Tensor mv(const Tensor& matrix, const Tensor& vector) {
  check_dim("mv", "the matrix", matrix, 2);
  check_dim("mv", "the vector", vector, 1);
  return matmul(matrix, vector);
}

Tensor outer(const Tensor& a, const Tensor& b) {
  check_dim("outer", "the first vector", a, 1);
  check_dim("outer", "the second vector", b, 1);
  return a.unsqueeze(1) * b.unsqueeze(0);
}

Tensor kron(const Tensor& a, const Tensor& b) {
  constexpr std::string_view kOp = "kron";
  const Traced traced(kOp);
  const size_t rank = std::max(value_of(kOp, a).sizes().size(), value_of(kOp, b).sizes().size());
  const auto padded = [&](const Tensor& x) { return concat(Dims(rank - x.dim(), 1), x.sizes()); };
  Dims left;
  Dims right;
  Dims sizes;
  for (const auto [m, n] : std::views::zip(padded(a), padded(b))) {
    left = concat(left, {m, 1});
    right = concat(right, {1, n});
    sizes.push_back(checked_numel(kOp, {m, n}));
  }
  const auto factor = [&](const Tensor& x, IntArrayRef shape) {
    return (x.is_sparse() ? with_sparse_dim(kOp, x, x.dim()) : x).reshape(shape);
  };
  const Tensor product = shaped(factor(a, left) * factor(b, right), sizes);
  return product.is_sparse()
             ? to_layout(product, layout_like(a.is_sparse() ? a : b, product.sparse_dim()))
             : product;
}

Tensor block_diag(const std::vector<Tensor>& blocks) {
  constexpr std::string_view kOp = "block_diag";
  const Traced traced(kOp);
  if (blocks.empty()) fail(kOp, "there are no blocks");
  std::vector<Tensor> matrices;
  Dims sizes = {0, 0};
  for (const Tensor& block : blocks) {
    if (value_of(kOp, block).sizes().size() > 2)
      fail(kOp, "shape ", block.sizes(), " has more than 2 dimensions");
    if (block.is_sparse() != blocks[0].is_sparse())
      fail(kOp, "dense and sparse blocks cannot be joined; use to_sparse() or to_dense()");
    check_same_device(kOp, blocks[0].device(), block.device());
    matrices.push_back(block.dim() == 2 ? block : block.reshape({1, block.numel()}));
    for (const int dim : {0, 1}) sizes[dim] += matrices.back().size(dim);
    checked_numel(kOp, sizes);
  }
  return blocks[0].is_sparse() ? sparse_block_diag(matrices, sizes)
                               : dense_block_diag(matrices, sizes[1]);
}

Tensor Tensor::addmm(const Tensor& a, const Tensor& b, Scalar beta, Scalar alpha) const {
  return lacuna::addmm(*this, a, b, beta, alpha);
}
Tensor Tensor::mv(const Tensor& vector) const { return lacuna::mv(*this, vector); }
Tensor Tensor::outer(const Tensor& other) const { return lacuna::outer(*this, other); }
Tensor Tensor::kron(const Tensor& other) const { return lacuna::kron(*this, other); }

}  // namespace lacuna
