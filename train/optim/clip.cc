#include "lacuna/train/optim/clip.h"

#include <set>
#include <string_view>
#include <vector>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/engine/modes.h"
#include "lacuna/engine/variable_state.h"

namespace lacuna {
namespace {

struct Gradient {
  Tensor stored;  // undefined if the parameter has none
  const Share* share;
};

std::vector<Gradient> gradients_of(std::string_view op, const std::vector<Tensor>& parameters,
                                   double limit) {
  if (!(limit >= 0)) fail(op, "the limit must not be negative, but is ", limit);
  std::vector<Gradient> found;
  std::set<const engine::Value*> seen;
  for (const Tensor& parameter : parameters) {
    if (!seen.insert(&value_of(op, parameter)).second) continue;
    const Tensor grad = parameter.grad();
    found.push_back({grad.defined() ? Tensor(value_of(op, grad).stored()) : grad,
                     value_of(op, parameter).stored().share()});
  }
  return found;
}

double norm_of(const Tensor& grad, double norm_type) {
  if (!grad.defined()) return 0;
  const auto norm = internal::widened("clip_grad_norm_", grad).norm(norm_type).item<double>();
  return std::isinf(norm) ? grad.to(kDouble).norm(norm_type).item<double>() : norm;
}

}  // namespace

double clip_grad_norm_(const std::vector<Tensor>& parameters, double max_norm, double norm_type) {
  constexpr std::string_view kOp = "clip_grad_norm_";
  if (!(norm_type > 0)) fail(kOp, "the norm type must be positive, not ", norm_type);
  const std::vector<Gradient> grads = gradients_of(kOp, parameters, max_norm);
  std::vector<double> norms;
  for (const auto& [grad, share] : grads) {
    const double own = norm_of(grad, norm_type);
    for (const double each : share ? share->all_gather(kOp, own) : std::vector{own})
      norms.push_back(each);
  }

  const auto total = tensor(norms, dtype(kDouble).device(kCPU)).norm(norm_type).item<double>();
  const double factor = max_norm / (total + 1e-6);
  if (!(factor >= 1)) {
    for (const Gradient& grad : grads) {
      if (grad.stored.defined()) grad.stored.mul_(factor);
    }
  }
  return total;
}

void clip_grad_value_(const std::vector<Tensor>& parameters, double limit) {
  for (const Gradient& grad : gradients_of("clip_grad_value_", parameters, limit)) {
    if (grad.stored.defined()) grad.stored.copy_(grad.stored.clamp(-limit, limit));
  }
}

}  // namespace lacuna
