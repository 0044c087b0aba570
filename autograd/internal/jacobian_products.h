#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "lacuna/autograd/internal/linearization.h"

namespace lacuna::autograd {

/// Which side of a Jacobian a vector multiplies. From the left it combines rows, by a backward
/// pass.
enum class Side : uint8_t { kLeft, kRight };
inline Side opposite(Side side) { return side == Side::kLeft ? Side::kRight : Side::kLeft; }

/// The Jacobian of a function of one dense tensor, or the Hessian of a scalar one, as products with
/// vectors.
class JacobianProducts {
 public:
  JacobianProducts(std::string_view op, const std::function<Tensor(const Tensor&)>& f,
                   const Tensor& x, bool is_hessian, bool create_graph);

  std::string_view op() const { return op_; }
  bool is_hessian() const { return is_hessian_; }
  const Tensor& point() const { return linearization_.inputs()[0]; }

  /// The length of the vectors that multiply a side.
  int64_t lines(Side side) const { return side == Side::kLeft ? rows_ : point().numel(); }

  /// Products from the right differentiate the backward pass, which a user's Function may not
  /// allow.
  bool has(Side side);

  /// The result has the dtype of the point.
  Tensor multiply(Side side, const Tensor& weights);

 private:
  std::string_view op_;
  bool is_hessian_;
  Linearization linearization_;
  int64_t rows_;
  std::optional<bool> has_right_;
};

/// The CSR pattern of the entries that are not zero, with values of true. Each `seed` gives other
/// random weights.
Tensor detect_pattern(JacobianProducts& jacobian, uint64_t seed);

}  // namespace lacuna::autograd
