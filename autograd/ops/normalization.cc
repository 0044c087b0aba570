#include "lacuna/autograd/ops/normalization.h"

#include <array>
#include <string_view>
#include <utility>

#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/checks.h"
#include "lacuna/autograd/ops/reduced_shape.h"
#include "lacuna/autograd/ops/summed_products.h"
#include "lacuna/autograd/record.h"
#include "lacuna/engine/recomputation.h"
#include "lacuna/tensor/ops/map_reduce.h"
#include "lacuna/tensor/trace.h"

namespace lacuna {

using namespace ops;

namespace {

void check_shape(std::string_view op, std::string_view what, const Tensor& x, IntArrayRef sizes) {
  if (x.defined() && x.dense(op).sizes() != sizes) {
    fail(op, what, " must have shape ", sizes, ", not ", x.sizes());
  }
}

// x with mean 0 and variance 1 over some dimensions, and the statistics that it had. All are in the
// compute dtype.
struct Standardized {
  Standardized(const char* op, const Tensor& x, IntArrayRef dims, double eps) {
    check_floating(op, x);
    const ReducedShape shape(op, x, dims, /*keepdim=*/true);
    mean = Tensor(dense::sum_of<fn::Copy>(op, dims, shape.count(), x.dense(op)));
    variance = Tensor(
        dense::sum_of<fn::SquaredError>(op, dims, shape.count(), x.dense(op), mean.dense(op)));
    const Tensor scale = (variance + eps).rsqrt();
    const auto derivative = [op, shape, eps](Grad g, Saved x_, Saved y, Saved scale_) {
      const Tensor along = sum_of_products(g, y, shape.dims()) / shape.count();
      const Tensor shift = g.mean(shape.dims(), true);
      if (GradMode::is_enabled()) {
        return (g - y * along - shift) *
               (widened(op, x_).var(shape.dims(), false, true) + eps).rsqrt();
      }
      const DenseTensor grad = map<fn::SubScaled>(op, g, y, along);
      dense::map_into<fn::Standardize>(op, grad, grad, shift.dense(op), scale_.dense(op));
      return Tensor(grad);
    };
    result =
        record(op, map<fn::Standardize>(op, x, mean, scale), wrt(x, derivative, x, kResult, scale));
  }

  Tensor result;
  Tensor mean;
  Tensor variance;
};

// x · weight + bias in a dtype, where those have `sizes` if they are defined. No one else has `x`.
Tensor scale_and_shift(const char* op, const Tensor& x, const Tensor& weight, const Tensor& bias,
                       IntArrayRef sizes, DType dtype) {
  if (!weight.defined()) return (bias.defined() ? x + bias.reshape(sizes) : x).to(dtype);
  const Tensor factor = weight.reshape(sizes);
  if (!bias.defined()) return (x * factor).to(dtype);
  const Tensor shift = bias.reshape(sizes);
  const bool overwrites = x.dtype() == dtype && !is_recorded(x, factor);
  DenseTensor y =
      overwrites ? x.dense(op)
                 : dense::empty_like_inputs(x.sizes(), dtype, x.device(), std::array{&x.dense(op)});
  dense::map_into<fn::AddScaled>(op, y, shift.dense(op), x.dense(op), factor.dense(op));
  const auto by_factor = [sizes = sizes.dims()](Grad g, Saved x_) {
    return product_summed_to(g, x_, sizes);
  };
  return record(op, std::move(y),
                wrt(
                    x, [](Grad g, Saved w) { return g * w; }, factor),
                wrt(factor, by_factor, x), wrt(shift, kHandOn));
}

void move_towards(const Tensor& running, const Tensor& batch, double momentum) {
  if (!running.defined() || engine::is_recomputing()) return;
  const NoGradGuard no_grad;
  running.mul_(1 - momentum).add_(batch.flatten(), momentum);
}

}  // namespace

Tensor layer_norm(const Tensor& x, IntArrayRef normalized_shape, const Tensor& weight,
                  const Tensor& bias, double eps) {
  constexpr const char* kOp = "layer_norm";
  const Traced traced(kOp);
  const int64_t lead = x.dense(kOp).dim() - std::ssize(normalized_shape);
  if (lead < 0 || normalized_shape.empty() || x.sizes().slice(lead) != normalized_shape) {
    fail(kOp, "shape ", x.sizes(), " does not end with ", normalized_shape);
  }
  check_shape(kOp, "the weight", weight, normalized_shape);
  check_shape(kOp, "the bias", bias, normalized_shape);

  const Dims all_dims = wrap_dims(kOp, {}, x.dim());
  const IntArrayRef dims = IntArrayRef(all_dims).slice(lead);
  return scale_and_shift(kOp, Standardized(kOp, x, dims, eps).result, weight, bias,
                         normalized_shape, x.dtype());
}

Tensor batch_norm(const Tensor& x, const Tensor& weight, const Tensor& bias,
                  const Tensor& running_mean, const Tensor& running_var, bool training,
                  double momentum, double eps) {
  constexpr const char* kOp = "batch_norm";
  const Traced traced(kOp);
  if (x.dense(kOp).dim() < 2)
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
    const Tensor centred = widened(kOp, x) - running_mean.reshape(per_channel);
    const Tensor scale = (running_var + eps).rsqrt();
    return scale_and_shift(kOp, centred, weight.defined() ? scale * weight : scale, bias,
                           per_channel, x.dtype());
  }
  const Standardized batch(kOp, x, dims, eps);
  Tensor y = scale_and_shift(kOp, batch.result, weight, bias, per_channel, x.dtype());
  if (count > 0) {
    move_towards(running_mean, batch.mean, momentum);
    move_towards(running_var, batch.variance * count / (count - 1), momentum);
  }
  return y;
}

}  // namespace lacuna
