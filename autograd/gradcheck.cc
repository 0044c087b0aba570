#include "lacuna/autograd/gradcheck.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>
#include <utility>
#include <vector>

#include "lacuna/autograd/ops/factories.h"
#include "lacuna/tensor/kernels/philox.h"
#include "lacuna/tensor/ops/copy.h"
#include "lacuna/tensor/ops/map.h"
#include "lacuna/tensor/ops/views.h"

namespace lacuna::autograd {
namespace {

constexpr std::string_view kOp = "gradcheck";

using ListFunction = std::function<variable_list(const variable_list&)>;
using Numbers = std::vector<double>;

const DenseTensor& stored(const Tensor& x) { return x.value(kOp).stored(); }

// The numbers of `x` at the places where `like` stores some. An undefined tensor is zero.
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
  for (const DenseTensor& coordinate : x.sparse(kOp).sparsity().coordinates()) {
    entry.push_back(dense::item(coordinate, index[0]).to<int64_t>());
  }
  return concat(entry, IntArrayRef(index).slice(1));
}

// Changes one stored number for a scope, without counting as a write.
class Nudge : Scoped {
 public:
  Nudge(const Tensor& x, int64_t position, double step) {
    const DenseTensor& all = stored(x);
    const Dims index = unravel(position, all.sizes());
    int64_t offset = 0;
    for (int64_t dim = 0; dim < all.dim(); ++dim) offset += index[dim] * all.stride(dim);
    element_ = all.as_strided({}, {}, offset);
    original_ = dense::number(dense::item(element_));
    dense::map_into<fn::Add>(kOp, element_, element_, dense::number(step));
  }
  ~Nudge() { dense::copy_into(element_, original_); }

 private:
  DenseTensor element_;
  DenseTensor original_;
};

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
      if (setup_.inputs[input].requires_grad()) compare(input);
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
      const Numbers above = outputs_with(x, k, setup_.options.eps);
      const Numbers below = outputs_with(x, k, -setup_.options.eps);
      for (size_t r = 0; r < rows_.size(); ++r) {
        // An infinite output that stays where it is, such as a masked logit, has no slope.
        const double rise = above[r] == below[r] ? 0 : above[r] - below[r];
        judge(rows_[r], {input, k}, analytical[r][k], rise / (2 * setup_.options.eps));
      }
    }
  }

  Numbers gradient_of(Element row, const Tensor& x) const {
    const Tensor& y = outputs_[row.tensor];
    if (!y.requires_grad()) return read({}, x);
    Numbers one_hot(stored(y).numel());
    one_hot[row.position] = 1;
    return read(grad({y}, {x}, {write(one_hot, y)}, /*retain_graph=*/true, setup_.create_graph,
                     /*allow_unused=*/true)[0],
                x);
  }

  Numbers outputs_with(const Tensor& x, int64_t position, double step) const {
    const Nudge nudge(x, position, step);
    const variable_list outputs = setup_.f(setup_.inputs);
    Numbers all;
    for (const Element& row : rows_) {
      if (row.position > 0) continue;
      const Numbers numbers = read(outputs[row.tensor], outputs_[row.tensor]);
      all.insert(all.end(), numbers.begin(), numbers.end());
    }
    if (all.size() != rows_.size()) fail(setup_.op, "the output's shape changes with the input");
    return all;
  }

  void judge(Element row, Element column, double analytical, double numerical) {
    ++compared_;
    const double error = std::abs(analytical - numerical);
    const double allowed = setup_.options.atol + setup_.options.rtol * std::abs(numerical);
    if (error <= allowed && std::isfinite(error)) return;
    const double excess = std::isfinite(error) ? error - allowed : HUGE_VAL;
    if (failures_++ > 0 && excess <= worst_excess_) return;

    const Tensor& x = setup_.inputs[column.tensor];
    std::ostringstream text;
    text << std::setprecision(9) << "that of " << setup_.name_output(row.tensor) << " at "
         << IntArrayRef(index_of(outputs_[row.tensor], row.position)) << " with respect to "
         << setup_.name_input(column.tensor) << " at " << IntArrayRef(index_of(x, column.position))
         << " (" << x.layout() << ", of shape " << x.sizes() << ", whose value there is "
         << read(x, x)[column.position] << "): analytical " << analytical << ", numerical "
         << numerical;
    worst_ = text.str();
    worst_excess_ = excess;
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

// Fixed, irregular numbers, which leave the user's generator alone.
Tensor probe_like(const Tensor& y) {
  Numbers numbers;
  for (int64_t k = 0; k < stored(y).numel(); ++k) {
    numbers.push_back(0.5 + Philox::uniform<double>(Philox{}.block(k), 0));
  }
  return write(numbers, y).detach().to(kDouble).requires_grad_();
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
    const Tensor y = f(leaves);
    variable_list grads(leaves.size());
    for (size_t i = 0; i < leaves.size() && y.requires_grad(); ++i) {
      if (!leaves[i].requires_grad()) continue;
      grads[i] = grad({y}, {leaves[i]}, {extended.back()}, true, true, /*allow_unused=*/true)[0];
    }
    return grads;
  };
  variable_list extended = leaves;
  extended.push_back(probe_like(f(leaves)));
  const auto name_gradient = [](size_t i) { return "the gradient of " + name_input(i); };
  const auto name_extended = [&](size_t i) {
    return i < leaves.size() ? name_input(i) : "the output's gradient";
  };
  return JacobianCheck({kName, gradients, extended, name_gradient, name_extended, options, false})
      .run();
}

}  // namespace lacuna::autograd
