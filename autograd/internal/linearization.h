#pragma once

#include <string_view>

#include "lacuna/autograd/grad.h"

namespace lacuna::autograd {

/// A function evaluated at a point, with products by its Jacobian there.
class Linearization {
 public:
  Linearization(std::string_view op, const TensorFunction& f, const variable_list& inputs,
                bool create_graph);

  /// The value, in the caller's graph if that was asked for.
  Tensor value() const { return create_graph_ ? output_ : output_.detach(); }
  const variable_list& inputs() const { return inputs_; }

  /// The vector-Jacobian product, and the Jacobian-vector product.
  variable_list pull_back(const Tensor& cotangent) const;
  Tensor push_forward(const variable_list& tangents);

  /// Replaces a function that gives one number by its gradient with respect to one input.
  Linearization gradient(size_t input) const;

  /// The gradient with respect to every input, recorded.
  variable_list gradients() const;

 private:
  std::string_view op_;
  bool create_graph_;
  variable_list inputs_;
  Tensor output_;

  // A placeholder cotangent and its pull-back. The pull-back is linear in the cotangent, so
  // differentiating it gives the Jacobian-vector product.
  Tensor placeholder_;
  variable_list pulled_placeholder_;
};

/// The gradient of the weighted outputs for each input that requires one; zero where there is no
/// dependence. An undefined weight is zero. A dense input gets a dense gradient.
variable_list dense_grad(const variable_list& outputs, const variable_list& inputs,
                         const variable_list& weights, bool create_graph);

/// An error unless there is one tangent for each input, undefined or of its shape.
void check_tangents(std::string_view op, const variable_list& tangents,
                    const variable_list& inputs);

}  // namespace lacuna::autograd
