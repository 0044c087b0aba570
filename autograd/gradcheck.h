#pragma once

#include <functional>
#include <ostream>
#include <string>

#include "lacuna/autograd/grad.h"
#include "lacuna/autograd/tensor.h"

namespace lacuna::autograd {

/// A derivative passes if it is within atol + rtol·|numerical| of a central difference of step eps.
struct GradcheckOptions {
  double eps = 1e-6;
  double atol = 1e-5;
  double rtol = 1e-3;
  /// Compares one random projection of each input's Jacobian instead of all of it: for large
  /// inputs. A failure then names the input, but no element.
  bool fast_mode = false;
};

/// Converts to whether the check passed, and prints its report. A failure's report names the worst
/// element of the Jacobian by output and input, with both of its values.
struct [[nodiscard]] GradcheckResult {
  operator bool() const { return passed; }

  friend std::ostream& operator<<(std::ostream& out, const GradcheckResult& result) {
    return out << result.report;
  }

  bool passed;
  std::string report;
};

/// Compares every derivative of `f` with finite differences, for each input that requires a
/// gradient. Those inputs must be Double; they are nudged in place, and restored. The free
/// variables of a sparse input, and the results of a sparse output, are its stored values.
GradcheckResult gradcheck(const TensorFunction& f, const variable_list& inputs,
                          const GradcheckOptions& options = {});

/// The same for the gradient as create_graph records it, and then for the derivatives of that
/// gradient, with respect to both the inputs and the output's gradient.
GradcheckResult gradgradcheck(const TensorFunction& f, const variable_list& inputs,
                              const GradcheckOptions& options = {});

}  // namespace lacuna::autograd
