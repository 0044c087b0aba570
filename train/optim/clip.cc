#include "lacuna/train/optim/clip.h"

#include <set>
#include <string_view>
#include <vector>

#include "lacuna/autograd/ops/checks.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/engine/grad_mode.h"

namespace lacuna {
namespace {

std::vector<Tensor> stored_gradients(std::string_view op, const std::vector<Tensor>& parameters,
                                     double limit) {
  if (!(limit >= 0)) fail(op, "the limit must not be negative, but is ", limit);
  std::vector<Tensor> stored;
  std::set<const engine::Value*> seen;
  for (const Tensor& parameter : parameters) {
    if (!seen.insert(&parameter.value(op)).second) continue;
    const Tensor grad = parameter.grad();
    if (grad.defined()) stored.emplace_back(grad.value(op).stored());
  }
  return stored;
}

}  // namespace

double clip_grad_norm_(const std::vector<Tensor>& parameters, double max_norm, double norm_type) {
  constexpr std::string_view kOp = "clip_grad_norm_";
  if (!(norm_type > 0)) fail(kOp, "the norm type must be positive, not ", norm_type);
  const std::vector<Tensor> grads = stored_gradients(kOp, parameters, max_norm);
  std::vector<double> norms;
  norms.reserve(grads.size());
  for (const Tensor& grad : grads) {
    auto own = ops::widened(kOp, grad).norm(norm_type).item<double>();
    // An exploding gradient's squares overflow a float long before it does.
    if (std::isinf(own)) own = grad.to(kDouble).norm(norm_type).item<double>();
    norms.push_back(own);
  }
  const auto total = tensor(norms, dtype(kDouble).device(kCPU)).norm(norm_type).item<double>();
  const double factor = max_norm / (total + 1e-6);
  if (!(factor >= 1)) {
    for (const Tensor& grad : grads) grad.mul_(factor);
  }
  return total;
}

void clip_grad_value_(const std::vector<Tensor>& parameters, double limit) {
  for (const Tensor& grad : stored_gradients("clip_grad_value_", parameters, limit))
    grad.copy_(grad.clamp(-limit, limit));
}

}  // namespace lacuna
