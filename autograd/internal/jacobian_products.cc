#include "lacuna/autograd/internal/jacobian_products.h"

#include "lacuna/autograd/internal/checks.h"

namespace lacuna::autograd {
namespace {

Linearization linearize(std::string_view op, const std::function<Tensor(const Tensor&)>& f,
                        const Tensor& x, bool is_hessian, bool create_graph) {
  dense_of(op, x);
  internal::check_floating(op, x);
  const Linearization linear(
      op, [&](const variable_list& inputs) { return f(inputs[0]); }, {x}, create_graph);
  return is_hessian ? linear.gradient(0) : linear;
}

}  // namespace

JacobianProducts::JacobianProducts(std::string_view op,
                                   const std::function<Tensor(const Tensor&)>& f, const Tensor& x,
                                   bool is_hessian, bool create_graph)
    : op_(op),
      is_hessian_(is_hessian),
      linearization_(linearize(op, f, x, is_hessian, create_graph)),
      rows_(dense_of(op, linearization_.value()).numel()) {}

bool JacobianProducts::has(Side side) {
  if (side == Side::kLeft || is_hessian_) return true;
  if (!has_right_) {
    try {
      multiply(side, point().new_zeros(lines(side)));
      has_right_ = true;
    } catch (const Error&) {
      has_right_ = false;
    }
  }
  return *has_right_;
}

Tensor JacobianProducts::multiply(Side side, const Tensor& weights) {
  const Tensor y = linearization_.value();
  const Tensor product =
      side == Side::kLeft || is_hessian_
          ? linearization_.pull_back(weights.to(y.device(), y.dtype()).view(y.sizes()))[0]
          : linearization_.push_forward({weights.to(point().dtype()).view(point().sizes())});
  return product.flatten().to(point().device(), point().dtype());
}

}  // namespace lacuna::autograd
