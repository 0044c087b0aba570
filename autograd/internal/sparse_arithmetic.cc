#include "lacuna/autograd/internal/sparse_arithmetic.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <string_view>
#include <utility>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/masks.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/sparse_reductions.h"
#include "lacuna/autograd/internal/sparse_structure.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/engine/linear_nodes.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/map.h"
#include "lacuna/tensor/dense/rows.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna::internal {
namespace {

Dims common_sizes(std::string_view op, const Tensor& a, const Tensor& b) {
  Dims sizes = broadcast_sizes(op, value_of(op, a).sizes(), value_of(op, b).sizes());
  checked_numel(op, sizes);
  if (!is_number(a) && !is_number(b)) check_same_device(op, a.device(), b.device());
  return sizes;
}

Tensor expanded(const Tensor& x, IntArrayRef sizes) {
  return x.sizes() == sizes ? x : x.expand(sizes);
}

// Both at their common shape and, if both are sparse, with equally many sparse dimensions.
std::pair<Tensor, Tensor> matched(std::string_view op, const Tensor& a, const Tensor& b) {
  const Dims sizes = common_sizes(op, a, b);
  const Tensor left = expanded(a, sizes);
  const Tensor right = expanded(b, sizes);
  if (!a.is_sparse() || !b.is_sparse()) return {left, right};
  const int64_t sparse_dim = std::max(left.sparse_dim(), right.sparse_dim());
  return {with_sparse_dim(op, left, sparse_dim), with_sparse_dim(op, right, sparse_dim)};
}

// When sparse dimensions broadcast, two entries pair up if their other coordinates agree. Computing
// that as a relational join costs only the result's entries; expanding first could cost the whole
// shape.
Tensor on_join(const Tensor& a, const Tensor& b, IntArrayRef sizes) {
  const Sparsity& left = sparse_of("mul", a).sparsity();
  const Sparsity& right = sparse_of("mul", b).sparsity();
  Dims broadcast;
  for (int64_t d = 0; d < left.dim(); ++d) {
    if (left.size(d) != right.size(d)) broadcast.push_back(d);
  }
  const auto [here, there] = groups_along(b, broadcast).match(keys_without(a, broadcast));
  Coordinates coordinates;
  for (int64_t d = 0; d < left.dim(); ++d) {
    coordinates.push_back(left.size(d) == sizes[d] ? dense::take_rows(left.coordinate(d), here)
                                                   : dense::take_rows(right.coordinate(d), there));
  }
  // An entry takes part in many products, so its gradient is a sum, which is rounded once.
  const Tensor products = take(unrounded(a.values()), here) * take(unrounded(b.values()), there);
  return assemble(sizes.slice(0, left.dim()), coordinates,
                  products.to(promote_types(a.dtype(), b.dtype())), a.layout());
}

Tensor on_intersection(const Tensor& a, const Tensor& b) {
  const Dims sizes = common_sizes("mul", a, b);
  const int64_t rank = std::ssize(sizes);
  const int64_t sparse_dim = rank - std::min(a.dense_dim(), b.dense_dim());
  const Tensor left = with_sparse_dim("mul", with_leading_dims(a, rank - a.dim()), sparse_dim);
  const Tensor other = with_sparse_dim("mul", with_leading_dims(b, rank - b.dim()), sparse_dim);
  if (left.sizes().slice(0, sparse_dim) != other.sizes().slice(0, sparse_dim))
    return on_join(left, other, sizes);
  const Tensor right = to_layout(other, left.layout());
  const Pattern& pattern = sparse_of("mul", left).sparsity().pattern();
  const Pattern& other_pattern = sparse_of("mul", right).sparsity().pattern();
  if (pattern.is(other_pattern)) return left.with_values(left.values() * right.values());

  const Pattern::Common common = pattern.intersect(other_pattern);
  return make_sparse(
      {pattern.subset(common.here), left.layout()},
      take_distinct(left.values(), common.here) * take_distinct(right.values(), common.there));
}

}  // namespace

Tensor on_pattern(std::string_view op, const Tensor& sparse, const Tensor& dense,
                  const Combine& combine) {
  const Tensor full = expanded(sparse, common_sizes(op, sparse, dense));
  return full.with_values(combine(full.values(), at_entries_of(full, dense)));
}

Tensor combine_entries(std::string_view op, const Tensor& a, const Tensor& b,
                       const Combine& combine) {
  const Traced traced(op);
  if (!a.is_sparse())
    return combine_entries(op, b, a,
                           [&](const Tensor& y, const Tensor& x) { return combine(x, y); });
  const Dims sizes = common_sizes(op, a, b);
  if (!b.is_sparse() && b.sizes() == sizes) return combine(a.to_dense(), b);

  // Unless `b` is a dense tensor, the host can tell by itself what becomes of a zero.
  const Device device = b.is_sparse() || is_number(b) ? kCPU : b.device();
  const auto zero_of = [&](const Tensor& x) { return zeros(1, x.options().device(device)); };
  const Tensor unstored = combine(zero_of(a), b.is_sparse() ? zero_of(b) : b);
  if (unstored.any().item<bool>()) fail_would_fill(op, a);
  if (!b.is_sparse()) return on_pattern(op, a, b, combine);

  const auto [left, right] = matched(op, a, b);
  const Tensor either = ones_like(left, kBool) + ones_like(right, kBool);
  return either.with_values(
      combine(left.sparse_mask(either).values(), right.sparse_mask(either).values()));
}

Tensor add_sparse(const char* op, const Tensor& a, const Tensor& b, Scalar alpha) {
  const Traced traced(op);
  if (is_number(a) || is_number(b)) fail_would_fill(op, a.is_sparse() ? a : b);
  const Operand scale = alpha;
  const bool is_scaled = alpha.to<double>() != 1;
  const std::array operands = {&value_of(op, a).stored(), &value_of(op, b).stored(),
                               &dense_of(op, *scale)};
  const DType dtype = dense::result_type(std::span(operands).first(is_scaled ? 3 : 2));
  // A scaled term of a half type is not rounded before it is added.
  const DType terms = is_half_type(dtype) && std::abs(alpha.to<double>()) != 1 ? kFloat : dtype;
  const auto [left, right] =
      matched(op, a.to(terms), is_scaled ? b.to(terms) * alpha : b.to(terms));
  return Tensor(engine::add(std::array<engine::Variable, 2>{left, right})).to(dtype);
}

Tensor mul_sparse(const Tensor& a, const Tensor& b) {
  const Traced traced("mul");
  if (a.is_sparse() && b.is_sparse()) return on_intersection(a, b);
  return a.is_sparse() ? on_pattern("mul", a, b, std::multiplies())
                       : on_pattern("mul", b, a, std::multiplies());
}

Tensor div_sparse(const Tensor& a, const Tensor& b) {
  const Traced traced("div");
  if (b.is_sparse()) fail_would_fill("div", b);
  return on_pattern("div", a, b, std::divides());
}

}  // namespace lacuna::internal
