#include "lacuna/autograd/ops/normalization.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string_view>
#include <utility>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/masks.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/internal/reduced_shape.h"
#include "lacuna/autograd/internal/scaling.h"
#include "lacuna/autograd/internal/summed_products.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/engine/recomputation.h"
#include "lacuna/tensor/dense/map_reduce.h"
#include "lacuna/tensor/dense/rowwise.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna {

using namespace internal;

namespace {

void check_shape(std::string_view op, std::string_view what, const Tensor& x, IntArrayRef sizes) {
  if (x.defined() && dense_of(op, x).sizes() != sizes) {
    fail(op, what, " must have shape ", sizes, ", not ", x.sizes());
  }
}

// x with mean 0 and variance 1 over some dimensions, and the statistics that it had. All are in the
// compute dtype.
struct Standardized {
  Tensor result;
  Tensor mean;
  Tensor variance;
};

// The derivative of standardising, but for its last factor, 1 / sqrt(variance + eps).
Tensor unscaled_slope(Grad g, Saved y, const ReducedShape& shape) {
  return g - y * (sum_of_products(g, y, shape.dims()) / shape.count()) - g.mean(shape.dims(), true);
}

Tensor inverse_deviation(const char* op, const Tensor& x, const ReducedShape& shape,
                         const Tensor& eps) {
  return (widened(op, x).var(shape.dims(), false, true) + eps).rsqrt();
}

// A power of two by which to divide `x` so that its squares are in range, and eps on that scale.
struct Rescaling {
  // It is at least sqrt(eps), since a variance far below eps does not matter. The scaled eps must
  // not underflow to zero, in case the variance is 0.
  Rescaling(const Tensor& x, const ReducedShape& shape, double given_eps)
      : unit(power_of_two_near(typical_magnitude(x, shape).clamp_min(std::sqrt(given_eps)))),
        eps((given_eps / unit / unit).clamp_min(std::min(given_eps, 1e-30))) {}

  Tensor unit;
  Tensor eps;
};

Standardized standardize_in_range(const char* op, const Tensor& x, const ReducedShape& shape,
                                  const Tensor& eps) {
  const Tensor pivot = pivot_of(x, shape);
  const DenseTensor y = map<fn::Sub>(op, x, pivot);
  const DenseTensor offset = dense::sum_of<fn::Copy>(op, shape.dims(), shape.count(), y);
  const Tensor variance(
      dense::sum_of<fn::SquaredError>(op, shape.dims(), shape.count(), y, offset));
  const Tensor scale = (variance + eps).rsqrt();
  dense::map_into<fn::Standardize>(op, y, y, offset, dense_of(op, scale));

  const auto derivative = [op, shape](Grad g, Saved x_, Saved y_, Saved scale_, Saved eps_) {
    if (GradMode::is_enabled())
      return unscaled_slope(g, y_, shape) * inverse_deviation(op, x_, shape, eps_);
    const Tensor along = sum_of_products(g, y_, shape.dims()) / shape.count();
    const Tensor shift = g.mean(shape.dims(), true);
    const DenseTensor grad = map<fn::SubScaled>(op, g, y_, along);
    dense::map_into<fn::Standardize>(op, grad, grad, dense_of(op, shift), dense_of(op, scale_));
    return Tensor(grad);
  };
  return {record(op, y, wrt(x, derivative, x, kResult, scale, eps)), pivot + Tensor(offset),
          variance};
}

Standardized standardize(const char* op, const Tensor& x, IntArrayRef dims, double eps) {
  check_floating(op, x);
  const ReducedShape shape(op, x, dims, /*keepdim=*/true);
  if (x.is_cpu()) {
    Standardized plain = standardize_in_range(op, x, shape, *Operand(eps));
    if (is_known_in_range(plain.variance + eps, 1)) return plain;
  }
  const auto [unit, scaled_eps] = Rescaling(x, shape, eps);
  const Standardized scaled = standardize_in_range(op, unrounded(x) / unit, shape, scaled_eps);
  return {scaled.result, scaled.mean * unit, scaled.variance * unit * unit};
}

// x / sqrt(mean square + eps) in the compute dtype, and that sum.
std::pair<Tensor, Tensor> unit_rms_in_range(const char* op, const Tensor& x,
                                            const ReducedShape& shape, const Tensor& eps) {
  const Tensor power =
      Tensor(dense::sum_of<fn::Square>(op, shape.dims(), shape.count(), dense_of(op, x))) + eps;
  const Tensor scale = power.rsqrt();
  const auto derivative = [op, shape](Grad g, Saved x_, Saved y, Saved scale_, Saved eps_) {
    const Tensor along = sum_of_products(g, y, shape.dims()) / shape.count();
    if (GradMode::is_enabled())
      return (g - y * along) * (unrounded(x_).square().mean(shape.dims(), true) + eps_).rsqrt();
    const DenseTensor grad = map<fn::SubScaled>(op, g, y, along);
    dense::map_into<fn::Mul>(op, grad, grad, dense_of(op, scale_));
    return Tensor(grad);
  };
  return {record(op, map<fn::Mul>(op, x, scale), wrt(x, derivative, x, kResult, scale, eps)),
          power};
}

Tensor unit_rms(const char* op, const Tensor& x, IntArrayRef dims, double eps) {
  const ReducedShape shape(op, x, dims, /*keepdim=*/true);
  if (x.is_cpu()) {
    if (auto [plain, power] = unit_rms_in_range(op, x, shape, *Operand(eps));
        is_known_in_range(power, 1))
      return plain;
  }
  const auto [unit, scaled_eps] = Rescaling(x, shape, eps);
  return unit_rms_in_range(op, unrounded(x) / unit, shape, scaled_eps).first;
}

// The trailing dimensions, once they and the weight are known to have `shape`.
Dims normalized_dims(const char* op, const Tensor& x, IntArrayRef shape, const Tensor& weight) {
  const int64_t lead = dense_of(op, x).dim() - std::ssize(shape);
  if (lead < 0 || shape.empty() || x.sizes().slice(lead) != shape)
    fail(op, "shape ", x.sizes(), " does not end with ", shape);
  check_shape(op, "the weight", weight, shape);
  check_floating(op, x);
  const Dims all = wrap_dims(op, {}, x.dim());
  return IntArrayRef(all).slice(lead).dims();
}

// As `standardize`, over the last dimensions, on a device that does a row in one kernel.
Tensor standardize_rows(const char* op, const Tensor& x, IntArrayRef dims, double eps) {
  const ReducedShape shape(op, x, dims, /*keepdim=*/true);
  const dense::Rowwise rowwise = {.function = RowFunction::kStandardize,
                                  .length = shape.count(),
                                  .scales = dense_of(op, x).new_empty(shape.kept()),
                                  .eps = eps};
  const auto derivative = [op, shape, rowwise](Grad g, Saved x_, Saved y) {
    if (!GradMode::is_enabled())
      return Tensor(dense::apply_rowwise(rowwise, dense_of(op, y), dense_of(op, g)));
    const auto [unit, scaled_eps] = Rescaling(x_, shape, rowwise.eps);
    return unscaled_slope(g, y, shape) * inverse_deviation(op, x_ / unit, shape, scaled_eps) / unit;
  };
  return record(op, dense::apply_rowwise(rowwise, dense_of(op, x)), wrt(x, derivative, x, kResult));
}

// Computes x · weight + bias as the given dtype, with the weight and bias, if defined, reshaped to
// `sizes`. It may overwrite `x`.
Tensor scale_and_shift(const char* op, const Tensor& x, const Tensor& weight, const Tensor& bias,
                       IntArrayRef sizes, DType given) {
  const DType dtype = reduced_dtype(given);
  if (!weight.defined()) return (bias.defined() ? x + bias.reshape(sizes) : x).to(dtype);
  const Tensor factor = weight.reshape(sizes);
  if (!bias.defined()) return (x * factor).to(dtype);
  const Tensor shift = bias.reshape(sizes);
  const bool overwrites = x.dtype() == dtype && !is_recorded(x, factor);
  DenseTensor y = overwrites ? dense_of(op, x)
                             : dense::empty_like_inputs(x.sizes(), dtype, x.device(),
                                                        std::array{&dense_of(op, x)});
  dense::map_into<fn::AddScaled>(op, y, dense_of(op, shift), dense_of(op, x), dense_of(op, factor));
  const auto by_factor = [sizes = sizes.dims()](Grad g, Saved x_) {
    return product_summed_to(g, x_, sizes);
  };
  return record(op, std::move(y),
                wrt(
                    x, [](Grad g, Saved w) { return unrounded(g) * w; }, factor),
                wrt(factor, by_factor, x), wrt(shift, kHandOn));
}

void move_towards(const Tensor& running, const Tensor& batch, double momentum) {
  if (!running.defined() || engine::is_recomputing()) return;
  const NoGradGuard no_grad;
  dense_of("batch_norm", running).storage()->mark_trained();
  running.copy_((unrounded(running) * (1 - momentum)).add_(batch.flatten(), momentum));
}

}  // namespace

Tensor layer_norm(const Tensor& x, IntArrayRef normalized_shape, const Tensor& weight,
                  const Tensor& bias, double eps) {
  constexpr const char* kOp = "layer_norm";
  const Traced traced(kOp);
  const Dims dims = normalized_dims(kOp, x, normalized_shape, weight);
  check_shape(kOp, "the bias", bias, normalized_shape);
  const Tensor standard = dense::has_rowwise_kernel(dense_of(kOp, x), RowFunction::kStandardize)
                              ? standardize_rows(kOp, unrounded(x), dims, eps)
                              : standardize(kOp, x, dims, eps).result;
  return scale_and_shift(kOp, standard, weight, bias, normalized_shape, x.dtype());
}

Tensor rms_norm(const Tensor& x, IntArrayRef normalized_shape, const Tensor& weight,
                std::optional<double> eps) {
  constexpr const char* kOp = "rms_norm";
  const Traced traced(kOp);
  const Dims dims = normalized_dims(kOp, x, normalized_shape, weight);
  const double epsilon = x.dtype() == kDouble ? std::numeric_limits<double>::epsilon()
                                              : std::numeric_limits<float>::epsilon();
  return scale_and_shift(kOp, unit_rms(kOp, x, dims, eps.value_or(epsilon)), weight, {},
                         normalized_shape, x.dtype());
}

Tensor batch_norm(const Tensor& x, const Tensor& weight, const Tensor& bias,
                  const Tensor& running_mean, const Tensor& running_var, bool training,
                  double momentum, double eps) {
  constexpr const char* kOp = "batch_norm";
  const Traced traced(kOp);
  if (dense_of(kOp, x).dim() < 2)
    fail(kOp, "expected [batch, channels, ...], but the shape is ", x.sizes());
  const int64_t channels = x.size(1);
  check_shape(kOp, "the weight", weight, channels);
  check_shape(kOp, "the bias", bias, channels);
  check_shape(kOp, "the running mean", running_mean, channels);
  check_shape(kOp, "the running variance", running_var, channels);
  if (!training && !(running_mean.defined() && running_var.defined())) {
    fail(kOp, "outside training it needs a running mean and variance");
  }
  const int64_t count = x.size(0) * product(x.sizes().slice(2));
  if (training && count == 1)
    fail(kOp, "training needs more than one value for each channel, but the shape is ", x.sizes());

  Dims dims = wrap_dims(kOp, {}, x.dim());
  dims.erase(1);
  const Dims per_channel = concat({1, channels}, Dims(x.dim() - 2, 1));
  if (!training) {
    check_floating(kOp, x);
    const Tensor centred = x - unrounded(running_mean).reshape(per_channel);
    const Tensor scale = (unrounded(running_var) + eps).rsqrt();
    return scale_and_shift(kOp, centred, weight.defined() ? scale * weight : scale, bias,
                           per_channel, x.dtype());
  }
  const Standardized batch = standardize(kOp, x, dims, eps);
  Tensor y = scale_and_shift(kOp, batch.result, weight, bias, per_channel, x.dtype());
  if (count > 0) {
    move_towards(running_mean, batch.mean, momentum);
    move_towards(running_var, batch.variance * count / (count - 1), momentum);
  }
  return y;
}

}  // namespace lacuna
