#include "lacuna/autograd/ops/matmul.h"

#include <optional>
#include <string_view>
#include <vector>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/masks.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/internal/sparse_products.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/join.h"
#include "lacuna/tensor/dense/map_reduce.h"
#include "lacuna/tensor/dense/matmul.h"
#include "lacuna/tensor/dense/views.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna {

using namespace internal;

namespace {

// Which operands of a product are read transposed. Flags instead of transposed views save graph
// nodes, and give each operand's gradient the memory order of that operand.
struct Transposes {
  bool a = false;
  bool b = false;
};

bool is_column_major(const Tensor& x) { return x.stride(-2) == 1 && x.stride(-1) > 1; }

// Matrices, or equal batches of them, and a bias for each column. The result has the dtype of the
// operands as they are multiplied, unless one is given.
//
// Under autocast the graph leads to the operands themselves, and not to their rounded copies, so a
// Float operand gets its gradient straight from the Float sums.
Tensor gemm(const Tensor& a, const Tensor& b, Transposes t = {}, std::optional<DType> dtype = {},
            const Tensor& bias = {}) {
  const auto read = [](const Tensor& x, bool transposed) {
    return transposed ? dense::transpose(dense_of("matmul", x), -2, -1) : dense_of("matmul", x);
  };
  // A result is widened only to be rounded later, so its gradient loses nothing in the half type.
  const auto by_a = [t, own = a.dtype()](Grad wide, Saved b_) {
    const Tensor g = wide.to(b_.dtype());
    return t.a ? gemm(b_, g, {t.b, true}, own) : gemm(g, b_, {false, !t.b}, own);
  };
  const auto by_b = [t, own = b.dtype()](Grad wide, Saved a_) {
    const Tensor g = wide.to(a_.dtype());
    return t.b ? gemm(g, a_, {true, t.a}, own) : gemm(a_, g, {!t.a, false}, own);
  };
  const auto by_bias = [](Grad g) {
    if (is_recorded(g) || !is_half_type(g.dtype())) return unrounded(g);
    return Tensor(dense::sum_of<fn::Copy>("linear", 0, 1, dense_of("linear", g)));
  };
  const Tensor left = lowered(a);
  const Tensor right = lowered(b);
  const DType result = dtype.value_or(left.dtype());
  // A half type is rounded only after the bias is added, which may cancel most of the product.
  DenseTensor y = dense::matmul(read(left, t.a), read(right, t.b),
                                bias.defined() && is_half_type(result) ? kFloat : result);
  if (bias.defined()) {
    const DenseTensor product = y;
    if (y.dtype() != result) y = DenseTensor::empty(y.sizes(), result, y.device());
    dense::map_into<fn::Add>("linear", y, product, dense_of("linear", bias));
  }
  return record(bias.defined() ? "linear" : "matmul", std::move(y), wrt(a, by_a, right),
                wrt(b, by_b, left), wrt(bias, by_bias));
}

Tensor as_rows(const Tensor& x) {
  return x.dim() == 2 ? x : x.reshape({product(x.sizes().slice(0, x.dim() - 1)), x.size(-1)});
}

Tensor dense_matmul(const Tensor& a, const Tensor& b) {
  const IntArrayRef rows = a.sizes().slice(0, a.dim() - 1);
  if (b.dim() == 1) return shaped(gemm(as_rows(a), b.unsqueeze(1)), rows);
  if (b.dim() == 2) {
    const bool flips = b.requires_grad() && is_column_major(b);
    return shaped(gemm(as_rows(a), flips ? b.t() : b, {.b = flips}), concat(rows, b.size(1)));
  }
  const Tensor left = a.dim() == 1 ? a.unsqueeze(0) : a;
  const Dims batch = broadcast_sizes("matmul", left.sizes().slice(0, left.dim() - 2),
                                     b.sizes().slice(0, b.dim() - 2));
  const auto batched = [&](const Tensor& x) {
    const IntArrayRef matrix = x.sizes().slice(x.dim() - 2);
    return x.expand(concat(batch, matrix)).reshape(concat(product(batch), matrix));
  };
  const Dims matrix = a.dim() == 1 ? Dims{b.size(-1)} : Dims{a.size(-2), b.size(-1)};
  return shaped(gemm(batched(left), batched(b)), concat(batch, matrix));
}

void check_product(std::string_view op, const Tensor& a, const Tensor& b, int64_t b_inner) {
  check_same_dtype_and_device(op, a, b);
  if (a.dim() == 0 || b.dim() == 0 || a.size(-1) != b.size(b.dim() == 1 ? 0 : b_inner)) {
    fail(op, "shapes ", a.sizes(), " and ", b.sizes(), " cannot be multiplied");
  }
}

void check_ranks(std::string_view op, const Tensor& a, const Tensor& b, int64_t rank) {
  check_dim(op, "the first operand", a, rank);
  check_dim(op, "the second operand", b, rank);
}

Tensor multiply(std::string_view op, const Tensor& a, const Tensor& b) {
  const Traced traced(op);
  check_product(op, a, b, -2);
  return a.is_sparse() || b.is_sparse() ? sparse_matmul(raised(a), raised(b)) : dense_matmul(a, b);
}

// Whether a sparse matrix has a trailing dimension of heads.
bool has_heads(std::string_view op, const Tensor& a) {
  return sparse_of(op, a).sparsity().dim() == 2 && a.dim() == 3;
}

// One tensor for each index of the last dimension.
std::vector<Tensor> heads_of(std::string_view op, const Tensor& x, int64_t heads) {
  if (dense_of(op, x).dim() < 2 || x.size(-1) != heads || heads == 0) {
    fail(op, "shape ", x.sizes(), " must end with the sparse matrix's heads, of which there are ",
         heads);
  }
  return x.unbind(-1);
}

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b) { return multiply("matmul", a, b); }

Tensor mm(const Tensor& a, const Tensor& b) {
  check_ranks("mm", a, b, 2);
  return multiply("mm", a, b);
}

Tensor bmm(const Tensor& a, const Tensor& b) {
  check_ranks("bmm", a, b, 3);
  if (a.size(0) != b.size(0))
    fail("bmm", "shapes ", a.sizes(), " and ", b.sizes(), " differ in their batch");
  return multiply("bmm", a, b);
}

Tensor dot(const Tensor& a, const Tensor& b) {
  check_ranks("dot", a, b, 1);
  return multiply("dot", a, b);
}

Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  const Traced traced("linear");
  if (value_of("linear", weight).sizes().size() != 1) check_dim("linear", "the weight", weight, 2);
  check_product("linear", x, weight, 1);
  const bool is_plain = !x.is_sparse() && !weight.is_sparse() && weight.dim() == 2;
  const auto product = [&](std::optional<DType> dtype, const Tensor& added) {
    return shaped(gemm(as_rows(x), weight, {.b = true}, dtype, added),
                  concat(x.sizes().slice(0, x.dim() - 1), weight.size(0)));
  };
  if (!bias.defined()) return is_plain ? product({}, {}) : multiply("linear", x, weight.t());
  check_same_dtype_and_device("linear", x, bias);
  if (is_plain && !bias.is_sparse() && bias.sizes() == weight.size(0)) return product({}, bias);

  const Tensor y =
      is_plain ? product(is_half_type(x.dtype()) || autocasts(x.dtype()) ? kFloat : x.dtype(), {})
               : multiply("linear", x, weight.t());
  if (!broadcasts_to(bias.sizes(), y.sizes())) {
    fail("linear", "a bias of shape ", bias.sizes(), " does not fit a result of shape ", y.sizes());
  }
  if (y.is_sparse() || bias.is_sparse()) return y + bias;
  // Nothing has saved the product, so the bias can be added in place.
  const DenseTensor& sum = dense_of("linear", y);
  dense::map_into<fn::Add>("linear", sum, sum, dense_of("linear", bias));
  const Tensor biased = record("linear", sum, wrt(y, kHandOn), wrt(bias, kHandOn));
  return is_plain ? biased.to(autocasts(x.dtype()) ? get_autocast_dtype() : x.dtype()) : biased;
}

Tensor sampled_matmul(const Tensor& pattern, const Tensor& a, const Tensor& b) {
  constexpr std::string_view kOp = "sampled_matmul";
  const Traced traced(kOp);
  if (dense_of(kOp, a).dim() == 3 && sparse_of(kOp, pattern).sparsity().dim() == 2) {
    const int64_t heads = has_heads(kOp, pattern) ? pattern.size(2) : a.size(2);
    const Tensor matrix = pattern.with_values(pattern.new_empty({}).expand(pattern.nnz()));
    std::vector<Tensor> values = heads_of(kOp, a, heads);
    const std::vector<Tensor> right = heads_of(kOp, b, heads);
    for (int64_t h = 0; h < heads; ++h)
      values[h] = sampled_matmul(matrix, values[h], right[h]).values();
    return pattern.with_values(stack(values, 1));
  }
  const sparse::Matrix matrix = as_matrix(kOp, pattern);
  check_product(kOp, a, b, -2);
  check_same_device(kOp, pattern.device(), a.device());
  if (dense_of(kOp, a).dim() != 2 || dense_of(kOp, b).dim() != 2 || a.size(0) != matrix.rows() ||
      b.size(1) != matrix.columns()) {
    fail(kOp, "the product of shapes ", a.sizes(), " and ", b.sizes(),
         " does not have the pattern's shape, ", pattern.sizes());
  }
  return pattern.with_values(sddmm(matrix, raised(a), raised(b).t()));
}

Tensor aggregate(const Tensor& a, const Tensor& x, Reduce reduce) {
  constexpr const char* kOp = "aggregate";
  const Traced traced(kOp);
  if (has_heads(kOp, a)) {
    std::vector<Tensor> results = heads_of(kOp, x, a.size(2));
    const std::vector<Tensor> weights = a.values().unbind(1);
    for (int64_t h = 0; h < a.size(2); ++h)
      results[h] = aggregate(a.with_values(weights[h]), results[h], reduce);
    return stack(results, -1);
  }
  const sparse::Matrix matrix = as_matrix(kOp, a);
  check_product(kOp, a, x, 0);
  return reduce_rows(kOp, matrix, raised(a.values()), raised(x), reduce, gradient_for(matrix),
                     Ties::kShare);
}

Tensor Tensor::matmul(const Tensor& other) const { return lacuna::matmul(*this, other); }
Tensor Tensor::mm(const Tensor& other) const { return lacuna::mm(*this, other); }

Tensor Tensor::bmm(const Tensor& other) const { return lacuna::bmm(*this, other); }
Tensor Tensor::dot(const Tensor& other) const { return lacuna::dot(*this, other); }

}  // namespace lacuna
