#include "lacuna/autograd/gradcheck.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <numeric>
#include <sstream>
#include <string_view>
#include <utility>
#include <vector>

#include "lacuna/autograd/internal/linearization.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/indexing.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/map.h"
#include "lacuna/tensor/dense/views.h"
#include "lacuna/tensor/kernels/philox.h"

namespace lacuna::autograd {
namespace {

constexpr std::string_view kGradcheck = "gradcheck";

using Numbers = std::vector<double>;

const DenseTensor& stored(const Tensor& x) { return value_of(kGradcheck, x).stored(); }

// Reads the elements of `x` at the positions that `like` stores. An undefined tensor counts as
// zero.
Numbers read(const Tensor& x, const Tensor& like) {
  if (!x.defined()) return Numbers(stored(like).numel());
  const Tensor matched = like.is_sparse() ? x.detach().sparse_mask(like) : x.detach().to_dense();
  const DenseTensor host = dense::contiguous(dense::to_device(stored(matched), kCPU), kDouble);
  return {host.data<double>(), host.data<double>() + host.numel()};
}

// A tensor like `like` that stores the given numbers.
Tensor write(const Numbers& numbers, const Tensor& like) {
  const Tensor values = tensor(numbers, like.options()).reshape(stored(like).sizes());
  return like.is_sparse() ? like.with_values(values) : values;
}

Dims unravel(int64_t position, IntArrayRef sizes) {
  Dims index(sizes.size());
  for (size_t dim = sizes.size(); dim-- > 0; position /= sizes[dim]) {
    index[dim] = position % sizes[dim];
  }
  return index;
}

// The index in `x` of one of its stored numbers.
Dims index_of(const Tensor& x, int64_t position) {
  Dims index = unravel(position, stored(x).sizes());
  if (!x.is_sparse()) return index;
  Dims entry;
  for (const DenseTensor& coordinate : sparse_of(kGradcheck, x).sparsity().coordinates()) {
    entry.push_back(dense::item(coordinate, index[0]).to<int64_t>());
  }
  return concat(entry, IntArrayRef(index).slice(1));
}

// Changes some of a tensor's stored numbers for a scope, without counting as a write.
class Nudge : Scoped {
 public:
  Nudge(DenseTensor elements, const DenseTensor& direction, double step)
      : elements_(std::move(elements)), original_(dense::clone(elements_)) {
    dense::map_into<fn::AddScaled>(kGradcheck, elements_, elements_, direction,
                                   dense::number(step));
  }
  ~Nudge() { dense::copy_into(elements_, original_); }

 private:
  DenseTensor elements_;
  DenseTensor original_;
};

DenseTensor element_of(const Tensor& x, int64_t position) {
  const DenseTensor& all = stored(x);
  const Dims index = unravel(position, all.sizes());
  int64_t offset = 0;
  for (int64_t dim = 0; dim < all.dim(); ++dim) offset += index[dim] * all.stride(dim);
  return all.as_strided({}, {}, offset);
}

// Deterministic pseudo-random numbers of either sign, away from zero. They do not use a Generator,
// so that a check does not disturb the user's random sequence.
Numbers probe(int64_t count, uint64_t seed) {
  Numbers numbers;
  for (int64_t k = 0; k < count; ++k) {
    const double centred = 2 * Philox::uniform<double>(Philox{seed, 0}.block(k), 0) - 1;
    numbers.push_back(centred + std::copysign(0.5, centred));
  }
  return numbers;
}

// Leaves are kept, so that a function which captures them is checked too.
variable_list as_leaves(std::string_view op, variable_list inputs) {
  if (std::ranges::none_of(inputs, &Tensor::requires_grad)) {
    fail(op, "no input requires a gradient, so there is nothing to check");
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    Tensor& x = inputs[i];
    if (!x.requires_grad()) continue;
    if (x.dtype() != kDouble) {
      fail(op, "input ", i, " is ", x.dtype(),
           ", which is too coarse for finite differences; use Double");
    }
    if (!x.is_leaf() || dense::overlaps_itself(stored(x))) x = x.detach().clone().requires_grad_();
  }
  return inputs;
}

class JacobianCheck {
 public:
  using Namer = std::function<std::string(size_t)>;

  struct Setup {
    std::string_view op;
    ListFunction f;
    variable_list inputs;
    Namer name_output;
    Namer name_input;
    GradcheckOptions options;
    bool create_graph;
  };

  explicit JacobianCheck(Setup setup)
      : setup_(std::move(setup)), outputs_(setup_.f(setup_.inputs)) {
    for (size_t output = 0; output < outputs_.size(); ++output) {
      if (!outputs_[output].defined() || !outputs_[output].is_floating_point()) continue;
      for (int64_t k = 0; k < stored(outputs_[output]).numel(); ++k) rows_.push_back({output, k});
    }
  }

  GradcheckResult run() {
    for (size_t input = 0; input < setup_.inputs.size(); ++input) {
      if (!setup_.inputs[input].requires_grad()) continue;
      setup_.options.fast_mode ? compare_projection(input) : compare(input);
    }
    std::ostringstream report;
    report << setup_.op << (failures_ == 0 ? " passed: " : " failed: ") << failures_ << " of "
           << compared_ << " derivatives differ from finite differences";
    if (failures_ > 0) report << ". The worst is " << worst_;
    return {failures_ == 0, report.str()};
  }

 private:
  struct Element {
    size_t tensor;
    int64_t position;
  };

  void compare(size_t input) {
    const Tensor& x = setup_.inputs[input];
    std::vector<Numbers> analytical;
    analytical.reserve(rows_.size());
    for (const Element& row : rows_) analytical.push_back(gradient_of(row, x));
    for (int64_t k = 0; k < stored(x).numel(); ++k) {
      const Numbers slopes = slopes_along(element_of(x, k), dense::number(1));
      for (size_t r = 0; r < rows_.size(); ++r)
        judge(rows_[r], {input, k}, analytical[r][k], slopes[r]);
    }
  }

  // Checks the projection uᵀ J v for random u and v. One wrong element among n changes it by about
  // 1 / sqrt(n) of its size.
  void compare_projection(size_t input) {
    const Tensor& x = setup_.inputs[input];
    const Numbers u = probe(std::ssize(rows_), 1);
    const Numbers v = probe(stored(x).numel(), 2);
    variable_list weights(outputs_.size());
    for (size_t r = 0; r < rows_.size(); ++r) {
      if (rows_[r].position > 0) continue;
      const Tensor& y = outputs_[rows_[r].tensor];
      weights[rows_[r].tensor] = write({&u[r], &u[r] + stored(y).numel()}, y);
    }
    const Numbers pulled = read(dense_grad(outputs_, {x}, weights, setup_.create_graph)[0], x);
    const Numbers pushed = slopes_along(stored(x), stored(write(v, x)));
    const double analytical = std::inner_product(v.begin(), v.end(), pulled.begin(), 0.0);
    const double numerical = std::inner_product(u.begin(), u.end(), pushed.begin(), 0.0);
    const double typical =
        std::sqrt(std::inner_product(pulled.begin(), pulled.end(), pulled.begin(), 0.0) /
                  static_cast<double>(std::max<size_t>(v.size(), 1)));
    if (!is_worst(std::abs(analytical - numerical), typical)) return;
    std::ostringstream text;
    text << std::setprecision(9) << "a random projection of those with respect to "
         << setup_.name_input(input) << ": analytical " << analytical << ", numerical "
         << numerical;
    worst_ = text.str();
  }

  Numbers gradient_of(Element row, const Tensor& x) const {
    const Tensor& y = outputs_[row.tensor];
    Numbers one_hot(stored(y).numel());
    one_hot[row.position] = 1;
    return read(dense_grad({y}, {x}, {write(one_hot, y)}, setup_.create_graph)[0], x);
  }

  // Central differences of all outputs, as some of an input's elements move in a direction.
  Numbers slopes_along(const DenseTensor& elements, const DenseTensor& direction) const {
    const double eps = setup_.options.eps;
    Numbers slopes = outputs_with(Nudge(elements, direction, eps));
    const Numbers below = outputs_with(Nudge(elements, direction, -eps));
    for (size_t r = 0; r < slopes.size(); ++r) {
      // An infinite output that stays where it is, such as a masked logit, has no slope.
      slopes[r] = slopes[r] == below[r] ? 0 : (slopes[r] - below[r]) / (2 * eps);
    }
    return slopes;
  }

  Numbers outputs_with(const Nudge& /*nudge*/) const {
    const variable_list outputs = setup_.f(setup_.inputs);
    Numbers all;
    for (const Element& row : rows_) {
      if (row.position > 0) continue;
      const Numbers numbers = read(outputs[row.tensor], outputs_[row.tensor]);
      all.append_range(numbers);
    }
    if (all.size() != rows_.size()) fail(setup_.op, "the output's shape changes with the input");
    return all;
  }

  // Counts a comparison, and says whether it is the worst failure so far.
  bool is_worst(double error, double magnitude) {
    ++compared_;
    const double allowed = setup_.options.atol + setup_.options.rtol * magnitude;
    if (error <= allowed && std::isfinite(error)) return false;
    const double excess = std::isfinite(error) ? error - allowed : HUGE_VAL;
    if (failures_++ > 0 && excess <= worst_excess_) return false;
    worst_excess_ = excess;
    return true;
  }

  void judge(Element row, Element column, double analytical, double numerical) {
    if (!is_worst(std::abs(analytical - numerical), std::abs(numerical))) return;
    const Tensor& x = setup_.inputs[column.tensor];
    std::ostringstream text;
    text << std::setprecision(9) << "that of " << setup_.name_output(row.tensor) << " at "
         << IntArrayRef(index_of(outputs_[row.tensor], row.position)) << " with respect to "
         << setup_.name_input(column.tensor) << " at " << IntArrayRef(index_of(x, column.position))
         << " (" << x.layout() << ", of shape " << x.sizes() << ", whose value there is "
         << read(x, x)[column.position] << "): analytical " << analytical << ", numerical "
         << numerical;
    worst_ = text.str();
  }

  Setup setup_;
  variable_list outputs_;
  std::vector<Element> rows_;
  int64_t compared_ = 0;
  int64_t failures_ = 0;
  double worst_excess_ = 0;
  std::string worst_;
};

std::string name_input(size_t i) { return "input " + std::to_string(i); }

GradcheckResult check_first_order(std::string_view op, const TensorFunction& f,
                                  const variable_list& inputs, const GradcheckOptions& options,
                                  bool create_graph) {
  const auto outputs = [&](const variable_list& x) {
    Tensor y = f(x);
    if (!y.defined() || !y.is_floating_point()) fail(op, "the function must return a real tensor");
    return variable_list{std::move(y)};
  };
  const auto name_output = [](size_t) { return "the output"; };
  return JacobianCheck({op, outputs, inputs, name_output, name_input, options, create_graph}).run();
}

}  // namespace

GradcheckResult gradcheck(const TensorFunction& f, const variable_list& inputs,
                          const GradcheckOptions& options) {
  const AutoGradMode recording(true);
  return check_first_order("gradcheck", f, as_leaves("gradcheck", inputs), options, false);
}

GradcheckResult gradgradcheck(const TensorFunction& f, const variable_list& inputs,
                              const GradcheckOptions& options) {
  constexpr std::string_view kName = "gradgradcheck";
  const AutoGradMode recording(true);
  const variable_list leaves = as_leaves(kName, inputs);
  GradcheckResult first_order = check_first_order(kName, f, leaves, options, true);
  if (!first_order) return first_order;

  const auto gradients = [&](const variable_list& extended) {
    return dense_grad({f(leaves)}, leaves, {extended.back()}, /*create_graph=*/true);
  };
  variable_list extended = leaves;
  const Tensor y = f(leaves);
  extended.push_back(write(probe(stored(y).numel(), 0), y).detach().to(kDouble).requires_grad_());
  const auto name_gradient = [](size_t i) { return "the gradient of " + name_input(i); };
  const auto name_extended = [&](size_t i) {
    return i < leaves.size() ? name_input(i) : "the output's gradient";
  };
  return JacobianCheck({kName, gradients, extended, name_gradient, name_extended, options, false})
      .run();
}

std::ostream& operator<<(std::ostream& out, const GradcheckResult& result) {
  return out << result.report;
}

}  // namespace lacuna::autograd
