#include "lacuna/autograd/ops/random.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <string_view>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/leaves.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/internal/sparse_ranking.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/division.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/map.h"
#include "lacuna/tensor/dense/random.h"
#include "lacuna/tensor/dense/rows.h"
#include "lacuna/tensor/dense/sort.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna {
namespace {

using Draw = DenseTensor (*)(IntArrayRef, DType, Device, RandomStream&);

DType real_dtype(std::string_view op, DType dtype) {
  if (!is_floating_point(dtype)) fail(op, "the dtype must be floating-point, not ", dtype);
  return dtype;
}

Tensor draw_reals(std::string_view op, Draw draw, IntArrayRef sizes, const Generator& generator,
                  const TensorOptions& options) {
  const Traced traced(op);
  checked_numel(op, sizes);
  return internal::make_leaf(
      draw(sizes, real_dtype(op, options.dtype()), options.device(), stream_of(generator)),
      options);
}

Tensor draw_like(std::string_view op, Draw draw, const Tensor& x, const TensorOptions& options) {
  return internal::make_like(op, x, options, [&](IntArrayRef sizes, DType dtype, Device device) {
    return draw(sizes, real_dtype(op, dtype), device, stream_of(default_generator()));
  });
}

// Fills `x` with shift + scale × random numbers. Each shard of a table draws from its own
// generator, since ranks with the same seed would otherwise get identical rows.
const Tensor& redraw(std::string_view op, Draw draw, const Tensor& x, double scale, double shift) {
  const DenseTensor& stored = value_of(op, x).stored();
  for (const double end : {shift, shift + scale}) checked_fit(op, end, real_dtype(op, x.dtype()));
  const Share* share = stored.share();
  const Generator generator =
      share && share->ranks > 1
          ? Generator(randint(INT64_MAX, {}, kCPU).item<uint64_t>() + share->rank)
          : default_generator();
  const DenseTensor drawn = draw(stored.sizes(), x.dtype(), x.device(), stream_of(generator));
  dense::map_into<fn::AddScaled>(op, drawn, dense::number(shift), drawn, dense::number(scale));
  return x.copy_(Tensor(value_of(op, x).with_stored(drawn)));
}

// If a dtype holds both ends of a range and their inner neighbours exactly, it holds every integer
// between them.
void check_holds(std::string_view op, DType dtype, int64_t first, int64_t last) {
  for (const int64_t value : {first, last, std::min(first + 1, last), std::max(last - 1, first)}) {
    const auto kept = [&]<class T>(T) { return convert<int64_t>(convert<T>(value)); };
    if (visit_dtype(dtype, kept) != value) fail(op, dtype, " cannot hold ", value);
  }
}

Tensor stored_numbers(const Tensor& x) { return x.is_sparse() ? x.values() : x; }

// The next two take a matrix of weights, dense or CSR, and return where they drew. For a sparse
// matrix those are positions among its values, and for a dense one they equal its columns modulo
// its width.

// Weights become whole numbers first, so that their running sums are exact and a zero is never
// drawn.
DenseTensor draw_with_replacement(const Tensor& weights, int64_t samples,
                                  const Generator& generator) {
  constexpr std::string_view kOp = "multinomial";
  const int64_t rows = weights.size(0);
  const double resolution = std::ldexp(1, 61 - std::bit_width(static_cast<uint64_t>(rows)));
  const Tensor shares = (weights / weights.sum(1, true) * resolution).to(kLong);
  const Tensor totals = shares.sum(1, true);
  const Tensor within =
      (rand({rows, samples}, generator, weights.options()) * totals).to(kLong).minimum(totals - 1);
  const Tensor points = totals.cumsum(0) - totals + within + 1;
  return dense::count_below(dense_of(kOp, stored_numbers(shares).flatten().cumsum(0)),
                            dense_of(kOp, points.flatten()));
}

// An exponential race: each index draws an arrival time whose rate is its weight, and the earliest
// ones are the sample.
DenseTensor draw_without_replacement(const Tensor& weights, int64_t samples,
                                     const Generator& generator) {
  constexpr std::string_view kOp = "multinomial";
  const Tensor w = stored_numbers(weights);
  const Tensor times = -(-rand(w.sizes(), generator, w.options())).log1p();
  const DenseTensor speeds = dense_of(kOp, where(w > 0, w.log() - times.log(), -HUGE_VAL));
  if (!weights.is_sparse()) return dense::top_k(speeds, samples, 1, /*largest=*/true);
  return internal::best_entries(sparse_of(kOp, weights).sparsity().pattern(), speeds, samples,
                                /*largest=*/true);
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
  return internal::make_leaf(
      dense::integers(sizes, low, count, dtype, options.device(), stream_of(generator)), options);
}

Tensor randperm(int64_t n, const TensorOptions& options) {
  return randperm(n, default_generator(), options);
}

Tensor randperm(int64_t n, const Generator& generator, const TensorOptions& options) {
  const DType dtype = options.dtype_or(kLong);
  if (checked_numel("randperm", n) > 0) check_holds("randperm", dtype, 0, n - 1);
  return internal::make_leaf(
      dense::cast(dense::permutation(n, options.device(), stream_of(generator)), dtype), options);
}

Tensor bernoulli(const Tensor& probabilities, const Generator& generator) {
  const Tensor p = internal::widened("bernoulli", Tensor(dense_of("bernoulli", probabilities)));
  return (rand(p.sizes(), generator, p.options()) < p).to(probabilities.dtype());
}

Tensor multinomial(const Tensor& weights, int64_t samples, bool replacement,
                   const Generator& generator) {
  constexpr std::string_view kOp = "multinomial";
  const Traced traced(kOp);
  internal::check_floating(kOp, weights);
  if (weights.dim() != 1)
    internal::check_dim(kOp, "unless it is a vector, the tensor of weights", weights, 2);
  if (samples < 1) fail(kOp, "the number of samples must be positive, not ", samples);
  const Tensor given = internal::constant(kOp, weights).to(kDouble);
  const Tensor w =
      weights.is_sparse()
          ? internal::as_sparse_rows(given, given.dim() - 1)
          : given.reshape({weights.dim() == 1 ? 1 : weights.size(0), weights.size(-1)});
  if (const Tensor stored = stored_numbers(w);
      !(stored.isfinite() & (stored >= 0)).all().item<bool>())
    fail(kOp, "the weights must be finite and not negative");
  if (const int64_t needed = replacement ? 1 : samples;
      ((w > 0).sum(1) < needed).any().item<bool>()) {
    fail(kOp, "each row needs at least ", needed, " positive weights");
  }
  const DenseTensor places =
      (replacement ? draw_with_replacement : draw_without_replacement)(w, samples, generator);
  const Tensor drawn =
      w.is_sparse()
          ? Tensor(dense::take_rows(sparse_of(kOp, w).sparsity().coordinate(1), places)).to(kLong)
          : Tensor(places).to(kLong) % larger(w.size(1), 1);
  return internal::shaped(drawn, concat(weights.sizes().slice(0, weights.dim() - 1), samples));
}

Tensor dropout(const Tensor& x, double p, bool train) {
  constexpr std::string_view kOp = "dropout";
  const Traced traced(kOp);
  const DenseTensor& stored = value_of(kOp, x).stored();
  if (!(p >= 0 && p <= 1)) fail(kOp, "the probability must be in [0, 1], not ", p);
  if (!train || p == 0) return x;
  if (x.is_sparse()) return x.with_values(dropout(x.values(), p));

  const DType dtype = compute_dtype(real_dtype(kOp, x.dtype()));
  const DenseTensor scales =
      dense::uniform(stored.sizes(), dtype, x.device(), stream_of(default_generator()));
  dense::map_into<fn::DropoutScale>(kOp, scales, scales, dense::number(p),
                                    dense::number(p < 1 ? 1 / (1 - p) : 0));
  const auto derivative = [](internal::Grad g, internal::Saved scale) { return g * scale; };
  return internal::record("dropout",
                          dense::cast(dense::map<fn::Drop>(kOp, stored, scales), x.dtype()),
                          internal::wrt(x, derivative, Tensor(scales)));
}

const Tensor& Tensor::uniform_(double low, double high) const {
  if (!(low <= high)) fail("uniform_", "the range [", low, ", ", high, ") is empty");
  return redraw("uniform_", dense::uniform, *this, high - low, low);
}

const Tensor& Tensor::normal_(double mean, double std) const {
  if (!(std >= 0)) fail("normal_", "the deviation must not be negative, but is ", std);
  return redraw("normal_", dense::normal, *this, std, mean);
}

}  // namespace lacuna
