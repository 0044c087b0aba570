#include "lacuna/autograd/ops/random.h"

#include <algorithm>

#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/tensor/ops/copy.h"
#include "lacuna/tensor/ops/map.h"
#include "lacuna/tensor/ops/random.h"

namespace lacuna {
namespace {

using Draw = DenseTensor (*)(IntArrayRef, DType, Device, RandomStream&);

DType real_dtype(std::string_view op, DType dtype) {
  if (!is_floating_point(dtype)) fail(op, "the dtype must be floating-point, not ", dtype);
  return dtype;
}

Tensor draw_reals(std::string_view op, Draw draw, IntArrayRef sizes, const Generator& generator,
                  const TensorOptions& options) {
  checked_numel(op, sizes);
  return ops::make_leaf(
      draw(sizes, real_dtype(op, options.dtype()), options.device(), generator.stream()), options);
}

Tensor draw_like(std::string_view op, Draw draw, const Tensor& x, const TensorOptions& options) {
  return ops::make_like(op, x, options, [&](IntArrayRef sizes, DType dtype, Device device) {
    return draw(sizes, real_dtype(op, dtype), device, default_generator().stream());
  });
}

// Both ends and their inner neighbours are exact only if everything between them is.
void check_holds(std::string_view op, DType dtype, int64_t first, int64_t last) {
  for (const int64_t value : {first, last, std::min(first + 1, last), std::max(last - 1, first)}) {
    const auto kept = [&]<class T>(T) { return convert<int64_t>(convert<T>(value)); };
    if (visit_dtype(dtype, kept) != value) fail(op, dtype, " cannot hold ", value);
  }
}

}  // namespace

Tensor rand(IntArrayRef sizes, const TensorOptions& options) {
  return rand(sizes, default_generator(), options);
}

Tensor rand(IntArrayRef sizes, const Generator& generator, const TensorOptions& options) {
  return draw_reals("rand", dense::uniform, sizes, generator, options);
}

Tensor rand_like(const Tensor& x, const TensorOptions& options) {
  return draw_like("rand_like", dense::uniform, x, options);
}

Tensor randn(IntArrayRef sizes, const TensorOptions& options) {
  return randn(sizes, default_generator(), options);
}

Tensor randn(IntArrayRef sizes, const Generator& generator, const TensorOptions& options) {
  return draw_reals("randn", dense::normal, sizes, generator, options);
}

Tensor randn_like(const Tensor& x, const TensorOptions& options) {
  return draw_like("randn_like", dense::normal, x, options);
}

Tensor randint(int64_t high, IntArrayRef sizes, const TensorOptions& options) {
  return randint(0, high, sizes, options);
}

Tensor randint(int64_t low, int64_t high, IntArrayRef sizes, const TensorOptions& options) {
  return randint(low, high, sizes, default_generator(), options);
}

Tensor randint(int64_t low, int64_t high, IntArrayRef sizes, const Generator& generator,
               const TensorOptions& options) {
  int64_t count = 0;
  if (low >= high || __builtin_sub_overflow(high, low, &count)) {
    fail("randint", "[", low, ", ", high, ") must hold at least 1 and fewer than 2^63 numbers");
  }
  checked_numel("randint", sizes);
  const DType dtype = options.dtype_or(kLong);
  check_holds("randint", dtype, low, high - 1);
  return ops::make_leaf(
      dense::integers(sizes, low, count, dtype, options.device(), generator.stream()), options);
}

Tensor randperm(int64_t n, const TensorOptions& options) {
  return randperm(n, default_generator(), options);
}

Tensor randperm(int64_t n, const Generator& generator, const TensorOptions& options) {
  const DType dtype = options.dtype_or(kLong);
  if (checked_numel("randperm", n) > 0) check_holds("randperm", dtype, 0, n - 1);
  return ops::make_leaf(
      dense::cast(dense::permutation(n, options.device(), generator.stream()), dtype), options);
}

Tensor dropout(const Tensor& x, double p, bool train) {
  constexpr std::string_view kOp = "dropout";
  const DenseTensor& stored = x.value(kOp).stored();
  if (!(p >= 0 && p <= 1)) fail(kOp, "the probability must be in [0, 1], not ", p);
  if (!train || p == 0) return x;
  if (x.is_sparse()) return x.with_values(dropout(x.values(), p));

  const DType dtype = compute_dtype(real_dtype(kOp, x.dtype()));
  const DenseTensor scales =
      dense::uniform(stored.sizes(), dtype, x.device(), default_generator().stream());
  dense::map_into<fn::DropoutScale>(kOp, scales, scales, dense::number(p),
                                    dense::number(p < 1 ? 1 / (1 - p) : 0));
  return (x * Tensor(scales)).to(x.dtype());
}

const Tensor& Tensor::uniform_(double low, double high) const {
  if (!(low <= high)) fail("uniform_", "the range [", low, ", ", high, ") is empty");
  const Tensor drawn = draw_like("uniform_", dense::uniform, *this, {});
  Tensor(drawn.value("uniform_").stored()).mul_(high - low).add_(low);
  return copy_(drawn);
}

const Tensor& Tensor::normal_(double mean, double std) const {
  if (!(std >= 0)) fail("normal_", "the deviation must not be negative, but is ", std);
  const Tensor drawn = draw_like("normal_", dense::normal, *this, {});
  Tensor(drawn.value("normal_").stored()).mul_(std).add_(mean);
  return copy_(drawn);
}

}  // namespace lacuna
