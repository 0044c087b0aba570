#pragma once

/// \file
/// Checks of derivatives against finite differences.

#include <functional>
#include <iosfwd>
#include <string>

#include "lacuna/autograd/grad.h"
#include "lacuna/autograd/tensor.h"

namespace lacuna::autograd {

/// The options of gradcheck() and gradgradcheck(). A derivative passes if it is within atol +
/// rtol·|numerical| of the numerical one.
struct GradcheckOptions {
  /// The step of the central differences.
  double eps = 1e-6;
  /// The absolute tolerance.
  double atol = 1e-5;
  /// The tolerance relative to the magnitude of the numerical derivative.
  double rtol = 1e-3;
  /// Whether to compare one random projection of each input's Jacobian instead of all of it, which
  /// suits large inputs. A failure then names the input, but no element.
  bool fast_mode = false;
};

/// The outcome of a gradient check.
struct [[nodiscard]] GradcheckResult {
  /// Whether the check passed.
  operator bool() const { return passed; }

  /// Prints the report.
  friend std::ostream& operator<<(std::ostream& out, const GradcheckResult& result);

  /// Whether every derivative was within the tolerance.
  bool passed;
  /// A description of the outcome. After a failure it names the worst element of the Jacobian by
  /// output and input, with its analytical and numerical values.
  std::string report;
};

/// Compares the derivatives of `f` with finite differences, for each input that requires a
/// gradient. Those inputs must be Double; they are perturbed in place, and restored. For a sparse
/// input or output, only the stored values are checked.
GradcheckResult gradcheck(const TensorFunction& f, const variable_list& inputs,
                          const GradcheckOptions& options = {});

/// Checks second derivatives against finite differences. It first checks the gradient that
/// `create_graph` records, and then the derivatives of that gradient with respect to both the
/// inputs and the output's gradient.
GradcheckResult gradgradcheck(const TensorFunction& f, const variable_list& inputs,
                              const GradcheckOptions& options = {});

}  // namespace lacuna::autograd
