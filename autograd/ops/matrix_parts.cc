#include "lacuna/autograd/ops/matrix_parts.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/internal/sparse_structure.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/views.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna {

using namespace internal;

namespace {

void check_matrices(std::string_view op, const Tensor& x) {
  if (value_of(op, x).sizes().size() < 2)
    fail(op, "shape ", x.sizes(), " has fewer than 2 dimensions");
}

Tensor coordinate(const Tensor& x, int64_t dim) {
  return Tensor(sparse_of("diagonal", x).sparsity().coordinate(dim)).to(kLong);
}

Tensor triangle(const char* op, const Tensor& x, int64_t diagonal, bool upper) {
  const Traced traced(op);
  check_matrices(op, x);
  const int64_t bounded = std::clamp(diagonal, -x.size(-2), x.size(-1));
  if (x.is_sparse()) {
    const Tensor entries = with_sparse_dim(op, x, x.dim());
    const Tensor edge = coordinate(entries, x.dim() - 2) + bounded;
    const Tensor column = coordinate(entries, x.dim() - 1);
    return keep_entries(entries, upper ? column >= edge : column <= edge);
  }
  // Row and column numbers are compared in the compute dtype, which is vectorised, unless they are
  // too large to be exact in Float.
  const bool is_large = x.size(-2) + x.size(-1) >= int64_t{1} << 23;
  const DType places = x.is_floating_point() && is_large ? kDouble : compute_dtype(x.dtype());
  const DenseTensor outside =
      dense::reshape(dense::arange(x.size(-2), bounded + (upper ? -1 : 1), 1, places, x.device()),
                     {x.size(-2), 1});
  const DenseTensor column = dense::arange(x.size(-1), 0, 1, places, x.device());
  DenseTensor kept = dense_of(op, x).new_empty(x.sizes());
  dense::map_into<fn::WhereLess>(op, kept, dense_of(op, x), upper ? outside : column,
                                 upper ? column : outside);
  return record(op, std::move(kept),
                wrt(x, [=](Grad g) { return triangle(op, g, diagonal, upper); }));
}

// One diagonal of the last two dimensions.
struct Diagonal {
  Diagonal(int64_t rows, int64_t columns, int64_t offset)
      : row(-std::clamp<int64_t>(offset, -rows, 0)),
        column(std::clamp<int64_t>(offset, 0, columns)),
        length(smaller(rows - row, columns - column)) {}

  DenseTensor of(const DenseTensor& x) const {
    const int64_t lead = x.dim() - 2;
    const int64_t down = x.stride(lead);
    const int64_t across = x.stride(lead + 1);
    return x.as_strided(concat(x.sizes().slice(0, lead), length),
                        concat(x.strides().slice(0, lead), down + across),
                        length > 0 && x.numel() > 0 ? row * down + column * across : 0);
  }

  int64_t row;
  int64_t column;
  int64_t length;
};

Tensor take_diagonal(const Tensor& x, Diagonal place);

// The adjoint: `x` in its place among zeros.
Tensor put_diagonal(const Tensor& x, Diagonal place, IntArrayRef sizes) {
  DenseTensor matrices = dense::zeros(sizes, x.dtype(), x.device());
  dense::copy_into(place.of(matrices), dense_of("diag", x));
  return record("diag", std::move(matrices),
                wrt(x, [place](Grad g) { return take_diagonal(g, place); }));
}

Tensor take_diagonal(const Tensor& x, Diagonal place) {
  Tensor view = record(
      "diagonal", place.of(dense_of("diagonal", x)),
      wrt(x, [place, sizes = x.sizes().dims()](Grad g) { return put_diagonal(g, place, sizes); }));
  mark_view(view, true);
  return view;
}

Tensor sparse_diagonal(const Tensor& x, Diagonal place, IntArrayRef other_dims, int64_t dim1,
                       int64_t dim2) {
  const Tensor all = with_sparse_dim("diagonal", x, x.dim());
  const Tensor on =
      keep_entries(all, coordinate(all, dim1) - place.row == coordinate(all, dim2) - place.column);
  Dims sizes;
  Coordinates coordinates;
  for (const int64_t dim : other_dims) {
    sizes.push_back(x.size(dim));
    coordinates.push_back(sparse_of("diagonal", on).sparsity().coordinate(dim));
  }
  coordinates.push_back(
      sparse_of("diagonal", on).sparsity().coordinate(place.row == 0 ? dim1 : dim2));
  return assemble(concat(sizes, place.length), coordinates, on.values(), kSparse);
}

}  // namespace

Tensor tril(const Tensor& x, int64_t diagonal) {
  return triangle("tril", x, diagonal, /*upper=*/false);
}
Tensor triu(const Tensor& x, int64_t diagonal) {
  return triangle("triu", x, diagonal, /*upper=*/true);
}

Tensor diagonal(const Tensor& x, int64_t offset, int64_t dim1, int64_t dim2) {
  constexpr std::string_view kOp = "diagonal";
  const Traced traced(kOp);
  check_matrices(kOp, x);
  const Dims both = wrap_dims(kOp, {dim1, dim2}, x.dim());
  Dims others = wrap_dims(kOp, {}, x.dim());
  others.erase(both[1]);
  others.erase(both[0]);
  const Diagonal place(x.size(dim1), x.size(dim2), offset);
  if (!x.is_sparse()) return take_diagonal(x.permute(concat(others, {dim1, dim2})), place);
  return as_part_of(x, sparse_diagonal(x, place, others, wrap_dim(kOp, dim1, x.dim()),
                                       wrap_dim(kOp, dim2, x.dim())));
}

Tensor diag(const Tensor& x, int64_t offset) {
  constexpr std::string_view kOp = "diag";
  if (value_of(kOp, x).sizes().size() == 2) return diagonal(x, offset).clone();
  check_dim(kOp, "unless it is a matrix, the tensor", x, 1);
  checked_numel(kOp, {offset < 0 ? -offset : offset, 2});
  const int64_t n = x.numel() + std::abs(offset);
  checked_numel(kOp, {n, n});
  const Diagonal place(n, n, offset);
  if (!x.is_sparse()) return put_diagonal(x, place, {n, n});
  const auto shifted = [&](int64_t by) {
    return dense_of(kOp, (coordinate(x, 0) + by).to(dense::index_dtype(n)));
  };
  return assemble({n, n}, {shifted(place.row), shifted(place.column)}, x.values(), kSparse);
}

Tensor Tensor::tril(int64_t diagonal) const { return lacuna::tril(*this, diagonal); }
Tensor Tensor::triu(int64_t diagonal) const { return lacuna::triu(*this, diagonal); }
Tensor Tensor::diagonal(int64_t offset, int64_t dim1, int64_t dim2) const {
  return lacuna::diagonal(*this, offset, dim1, dim2);
}
Tensor Tensor::diag(int64_t offset) const { return lacuna::diag(*this, offset); }

}  // namespace lacuna
