#include "lacuna/autograd/ops/normalization.h"

#include <string_view>

#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/checks.h"
#include "lacuna/autograd/record.h"
#include "lacuna/engine/recomputation.h"
#include "lacuna/tensor/trace.h"

namespace lacuna {

using namespace ops;

namespace {

void check_shape(std::string_view op, std::string_view what, const Tensor& x, IntArrayRef sizes) {
  if (x.defined() && x.dense(op).sizes() != sizes) {
    fail(op, what, " must have shape ", sizes, ", not ", x.sizes());
  }
}

Tensor scale_and_shift(Tensor x, const Tensor& weight, const Tensor& bias, IntArrayRef sizes) {
  if (weight.defined()) x = x * weight.reshape(sizes);
  return bias.defined() ? x + bias.reshape(sizes) : x;
}

void move_towards(const Tensor& running, const Tensor& batch, double momentum) {
  if (!running.defined() || engine::is_recomputing()) return;
  const NoGradGuard no_grad;
  running.mul_(1 - momentum).add_(constant("batch_norm", batch).flatten(), momentum);
}

}  // namespace

Tensor layer_norm(const Tensor& x, IntArrayRef normalized_shape, const Tensor& weight,
                  const Tensor& bias, double eps) {
  constexpr std::string_view kOp = "layer_norm";
  const Traced traced(kOp);
  const int64_t lead = x.dense(kOp).dim() - std::ssize(normalized_shape);
  if (lead < 0 || normalized_shape.empty() || x.sizes().slice(lead) != normalized_shape) {
    fail(kOp, "shape ", x.sizes(), " does not end with ", normalized_shape);
  }
  check_shape(kOp, "the weight", weight, normalized_shape);
  check_shape(kOp, "the bias", bias, normalized_shape);

  const Dims all_dims = wrap_dims(kOp, {}, x.dim());
  const IntArrayRef dims = IntArrayRef(all_dims).slice(lead);
  const Tensor wide = widened(kOp, x);
  const Tensor centred = wide - wide.mean(dims, true);
  const Tensor scale = (centred.square().mean(dims, true) + eps).rsqrt();
  return scale_and_shift(centred * scale, weight, bias, normalized_shape).to(x.dtype());
}

Tensor batch_norm(const Tensor& x, const Tensor& weight, const Tensor& bias,
                  const Tensor& running_mean, const Tensor& running_var, bool training,
                  double momentum, double eps) {
  constexpr std::string_view kOp = "batch_norm";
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
  const Tensor wide = widened(kOp, x);
  const auto average = [&](const Tensor& all) { return all.sum(dims, true) / larger(count, 1); };
  const Tensor centre = training ? average(wide) : running_mean.reshape(per_channel);
  const Tensor centred = wide - centre;
  const Tensor spread = training ? average(centred.square()) : running_var.reshape(per_channel);
  const Tensor scale = scale_and_shift((spread + eps).rsqrt(), weight, {}, per_channel);
  const Tensor y = scale_and_shift(centred * scale, {}, bias, per_channel);
  if (training && count > 0) {
    move_towards(running_mean, centre, momentum);
    move_towards(running_var, constant(kOp, spread) * count / (count - 1), momentum);
  }
  return y.to(x.dtype());
}

}  // namespace lacuna
