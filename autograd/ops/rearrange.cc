#include "lacuna/autograd/ops/rearrange.h"

#include <algorithm>
#include <array>
#include <utility>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/masks.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/internal/sparse_structure.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/division.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/join.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/rows.h"
#include "lacuna/tensor/dense/views.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna {

using namespace internal;

namespace {

// Gives each entry of a sparse tensor the coordinate `move(coordinate)` along `dim`, which gets a
// new size.
template <class Move>
Tensor move_entries(std::string_view op, const Tensor& x, int64_t dim, int64_t size,
                    const Move& move) {
  const Tensor entries = with_sparse_dim(op, x, larger(x.sparse_dim(), dim + 1));
  const Sparsity& sparsity = sparse_of(op, entries).sparsity();
  Dims sizes = sparsity.sizes();
  sizes[dim] = size;
  checked_numel(op, concat(sizes, x.sizes().slice(sizes.size())));
  Coordinates coordinates = sparsity.coordinates();
  coordinates[dim] =
      dense_of(op, move(Tensor(coordinates[dim]).to(kLong)).to(dense::index_dtype(size)));
  return assemble(sizes, coordinates, entries.values(), entries.layout());
}

// Applies `change(tensor, i)` for each i below `count`. The result is a new tensor even if that is
// 0.
template <class Change>
Tensor change_in_turn(const Tensor& x, size_t count, const Change& change) {
  Tensor result = x;
  for (size_t i = 0; i < count; ++i) result = change(result, static_cast<int64_t>(i));
  return result.is_same(x) ? x.clone() : result;
}

Tensor pad_with_constant(const Tensor& x, int64_t dim, int64_t before, int64_t after,
                         Scalar value) {
  constexpr const char* kOp = "pad";
  Dims sizes = x.sizes().dims();
  sizes[dim] += before + after;
  if (x.is_sparse())
    return move_entries(kOp, x, dim, sizes[dim], [&](const Tensor& at) { return at + before; });
  checked_numel(kOp, sizes);
  DenseTensor out = dense_of(kOp, x).new_empty(sizes);
  const int64_t length = x.size(dim);
  dense::copy_into(dense::slice(out, dim, 0, before), dense::number(value));
  dense::copy_into(dense::slice(out, dim, before, length), dense_of(kOp, x));
  dense::copy_into(dense::slice(out, dim, before + length, after), dense::number(value));
  return record(kOp, std::move(out), wrt(x, [=](Grad g) { return g.narrow(dim, before, length); }));
}

Tensor pad_with_copies(const Tensor& x, int64_t dim, int64_t before, int64_t after,
                       std::string_view mode) {
  const int64_t size = x.size(dim);
  const int64_t most = mode == "reflect"                 ? size - 1
                       : mode == "circular" || size == 0 ? size
                                                         : INT64_MAX;
  if (larger(before, after) > most)
    fail("pad", "mode ", mode, " cannot add ", larger(before, after), " elements to dimension ",
         dim, " of shape ", x.sizes());
  const auto copies = [&](int64_t first, int64_t count) {
    const Tensor at = arange(first, first + larger(count, 0), x.device());
    return x.index_select(dim, mode == "circular"  ? at % larger(size, 1)
                               : mode == "reflect" ? size - 1 - (at.abs() - (size - 1)).abs()
                                                   : at.clamp(0, size - 1));
  };
  const Tensor joined = cat({copies(-before, before), x, copies(size, after)}, dim);
  return smaller(before, after) < 0
             ? joined.narrow(dim, larger(-before, 0), size + before + after).clone()
             : joined;
}

Tensor roll_along(const Tensor& x, int64_t shift, int64_t dim) {
  const int64_t size = x.size(dim);
  const int64_t ahead = size > 0 ? fn::Remainder::apply(shift, size) : 0;
  if (x.is_sparse())
    return move_entries("roll", x, dim, size,
                        [&](const Tensor& at) { return (at - (size - ahead)) % larger(size, 1); });
  const DenseTensor& whole = dense_of("roll", x);
  const std::array parts = {dense::slice(whole, dim, size - ahead, ahead),
                            dense::slice(whole, dim, 0, size - ahead)};
  return record("roll", dense::cat("roll", parts, dim),
                wrt(x, [=](Grad g) { return roll_along(g, -ahead, dim); }));
}

Tensor flip_along(const Tensor& x, int64_t dim) {
  const int64_t size = x.size(dim);
  if (x.is_sparse())
    return move_entries("flip", x, dim, size, [&](const Tensor& at) { return size - 1 - at; });
  const DenseTensor backwards =
      dense::arange(size, size - 1, -1, dense::index_dtype(size), x.device());
  return record("flip", dense::take_rows(dense_of("flip", x), backwards, dim),
                wrt(x, [dim](Grad g) { return flip_along(g, dim); }));
}

// Repeats `x` along `dim`: as a whole, or if `interleaves` slice by slice.
Tensor repeat_along(std::string_view op, const Tensor& x, int64_t dim, int64_t times,
                    bool interleaves) {
  if (times < 0) fail(op, "the number of repeats must not be negative, but is ", times);
  Dims spread_out = x.sizes().dims();
  spread_out.insert(dim + interleaves, times);
  checked_numel(op, spread_out);
  Dims sizes = x.sizes().dims();
  sizes[dim] *= times;
  const Tensor copies = shaped(x.unsqueeze(dim + interleaves).expand(spread_out).clone(), sizes);
  return x.is_sparse() ? to_layout(copies, layout_like(x, copies.sparse_dim())) : copies;
}

// The index vector in which each number i occurs `repeats[i]` times.
DenseTensor repeated_positions(const Tensor& repeats) {
  constexpr std::string_view kOp = "repeat_interleave";
  check_dim(kOp, "the repeats", repeats, 1);
  if (dense_of(kOp, repeats).dtype() != kLong && repeats.dtype() != kInt)
    fail(kOp, "the repeats must be Long or Int, not ", repeats.dtype());
  const Tensor offsets = pad(repeats.cumsum(0), {1, 0});
  if (((repeats < 0) | (offsets.slice(0, 1) < 0)).any().item<bool>())
    fail(kOp, "the repeats must not be negative, and their sum must fit in Long");
  return dense::label_segments(dense_of(kOp, offsets), offsets[-1].item<int64_t>());
}

}  // namespace

Tensor pad(const Tensor& x, IntArrayRef widths, std::string_view mode, Scalar value) {
  constexpr std::string_view kOp = "pad";
  const Traced traced(kOp);
  if (widths.size() % 2 != 0 || widths.size() / 2 > value_of(kOp, x).sizes().size())
    fail(kOp, "widths ", widths, " are not pairs for the last dimensions of shape ", x.sizes());
  const bool is_constant = mode == "constant";
  if (!is_constant && mode != "replicate" && mode != "reflect" && mode != "circular")
    fail(kOp, "the mode must be constant, replicate, reflect or circular, not ", mode);
  if (checked_fit(kOp, value, x.dtype()).to<bool>()) {
    if (!is_constant) fail(kOp, "mode ", mode, " takes no value");
    if (x.is_sparse()) fail_would_fill(kOp, x);
  }
  const auto pad_one = [&](const Tensor& whole, int64_t i) {
    const int64_t dim = x.dim() - 1 - i;
    const int64_t size = x.size(dim);
    const int64_t before = widths[2 * i];
    const int64_t after = widths[2 * i + 1];
    if (before == 0 && after == 0) return whole;
    if (int64_t total = 0; smaller(before, after) < -size ||
                           __builtin_add_overflow(before, after, &total) ||
                           __builtin_add_overflow(total, size, &total) || total < 0)
      fail(kOp, "widths ", widths, " do not fit shape ", x.sizes());
    if (!is_constant) return pad_with_copies(whole, dim, before, after, mode);
    const Tensor kept = smaller(before, after) < 0
                            ? whole.slice(dim, larger(-before, 0), size + smaller(after, 0))
                            : whole;
    return pad_with_constant(kept, dim, larger(before, 0), larger(after, 0), value);
  };
  return change_in_turn(is_constant ? x : unrounded(x), widths.size() / 2, pad_one).to(x.dtype());
}

Tensor roll(const Tensor& x, IntArrayRef shifts, IntArrayRef dims) {
  constexpr std::string_view kOp = "roll";
  const Traced traced(kOp);
  const IntArrayRef sizes = value_of(kOp, x).sizes();
  if (shifts.size() != std::max<size_t>(dims.size(), 1))
    fail(kOp, "shifts ", shifts, " do not match dimensions ", dims);
  if (dims.empty()) return shaped(roll_along(x.flatten(), shifts[0], 0), sizes);
  return change_in_turn(x, dims.size(), [&](const Tensor& y, int64_t i) {
    return roll_along(y, shifts[i], existing_dim(kOp, dims[i], sizes));
  });
}

Tensor flip(const Tensor& x, IntArrayRef dims) {
  const Traced traced("flip");
  const Dims chosen = wrap_dims("flip", dims, std::ssize(value_of("flip", x).sizes()));
  return change_in_turn(x, dims.empty() || x.dim() == 0 ? 0 : chosen.size(),
                        [&](const Tensor& y, int64_t i) { return flip_along(y, chosen[i]); });
}

Tensor repeat(const Tensor& x, IntArrayRef repeats) {
  constexpr std::string_view kOp = "repeat";
  const Traced traced(kOp);
  if (repeats.size() < value_of(kOp, x).sizes().size())
    fail(kOp, "repeats ", repeats, " are too few for shape ", x.sizes());
  const Tensor wide = is_recorded(x) ? unrounded(x) : x;  // so that the gradient is rounded once
  const Tensor whole = wide.reshape(concat(Dims(repeats.size() - x.dim(), 1), x.sizes()));
  const auto repeat_one = [&](const Tensor& y, int64_t i) {
    const int64_t dim = whole.dim() - 1 - i;
    return repeats[dim] == 1 ? y : repeat_along(kOp, y, dim, repeats[dim], /*interleaves=*/false);
  };
  return change_in_turn(whole, repeats.size(), repeat_one).to(x.dtype());
}

Tensor tile(const Tensor& x, IntArrayRef repeats) {
  const int64_t missing = std::ssize(value_of("tile", x).sizes()) - std::ssize(repeats);
  return repeat(x, concat(Dims(larger(missing, 0), 1), repeats));
}

Tensor repeat_interleave(const Tensor& x, const Operand& repeats, std::optional<int64_t> dim) {
  constexpr std::string_view kOp = "repeat_interleave";
  const Traced traced(kOp);
  value_of(kOp, x);
  const Tensor whole = dim ? x : x.flatten();
  const int64_t along = existing_dim(kOp, dim.value_or(0), whole.sizes());
  if (dense_of(kOp, *repeats).numel() == 1 && repeats->dim() <= 1 && !repeats->is_floating_point())
    return repeat_along(kOp, whole, along, repeats->item<int64_t>(), /*interleaves=*/true);
  if (repeats->sizes() != whole.size(along))
    fail(kOp, "there are ", whole.size(along),
         " slices, so the repeats must be one integer or so many, but their shape is ",
         repeats->sizes());
  check_same_device(kOp, x.device(), repeats->device());
  const DenseTensor index = repeated_positions(*repeats);
  return x.is_sparse() ? take_sparse(whole, along, index) : take(whole, index, along);
}

Tensor repeat_interleave(const Tensor& repeats) {
  return Tensor(repeated_positions(repeats)).to(kLong);
}

std::vector<Tensor> meshgrid(const std::vector<Tensor>& vectors, std::string_view indexing) {
  constexpr std::string_view kOp = "meshgrid";
  if (indexing != "ij" && indexing != "xy")
    fail(kOp, "the indexing must be ij or xy, not ", indexing);
  const auto dim_of = [&](size_t i) {
    return indexing == "xy" && i < 2 && vectors.size() > 1 ? 1 - i : i;
  };
  Dims sizes(vectors.size());
  for (size_t i = 0; i < vectors.size(); ++i) {
    if (dense_of(kOp, vectors[i]).dim() > 0) check_dim(kOp, "each tensor", vectors[i], 1);
    check_same_dtype_and_device(kOp, vectors[0], vectors[i]);
    sizes[dim_of(i)] = vectors[i].numel();
  }
  std::vector<Tensor> grids;
  for (const Tensor& vector : vectors) {
    Dims along(sizes.size(), 1);
    along[dim_of(grids.size())] = vector.numel();
    grids.push_back(vector.reshape(along).expand(sizes));
  }
  return grids;
}

Tensor Tensor::roll(IntArrayRef shifts, IntArrayRef dims) const {
  return lacuna::roll(*this, shifts, dims);
}
Tensor Tensor::flip(IntArrayRef dims) const { return lacuna::flip(*this, dims); }
Tensor Tensor::repeat(IntArrayRef repeats) const { return lacuna::repeat(*this, repeats); }
Tensor Tensor::tile(IntArrayRef repeats) const { return lacuna::tile(*this, repeats); }
Tensor Tensor::repeat_interleave(const Operand& repeats, std::optional<int64_t> dim) const {
  return lacuna::repeat_interleave(*this, repeats, dim);
}

}  // namespace lacuna
