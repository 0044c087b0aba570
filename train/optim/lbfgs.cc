#include "lacuna/train/optim/lbfgs.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>
#include <string_view>
#include <utility>

#include "lacuna/autograd/grad_mode.h"
#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/join.h"
#include "lacuna/autograd/ops/matmul.h"
#include "lacuna/train/optim/internal/line_search.h"

namespace lacuna::optim {
namespace {

constexpr std::string_view kLbfgs = "LBFGS";

Tensor numbers_of(const Tensor& x) { return Tensor(value_of(kLbfgs, x).stored()); }
double inner_product(const Tensor& a, const Tensor& b) { return dot(a, b).item<double>(); }
double largest_of(const Tensor& x) { return x.numel() == 0 ? 0 : x.abs().amax().item<double>(); }

// The parameters' stored numbers, or their gradients, as one Double vector.
Tensor joined(const std::vector<Tensor>& parameters, bool of_gradients) {
  std::vector<Tensor> parts;
  for (const Tensor& parameter : parameters) {
    Tensor part = numbers_of(parameter);
    if (const Tensor grad = parameter.grad(); of_gradients)
      part = !grad.defined() ? zeros_like(part)
                             : numbers_of(parameter.is_sparse() ? grad : grad.to_dense());
    parts.push_back(part.flatten().to(parameters[0].device(), kDouble));
  }
  return cat(parts);
}

void move_to(const std::vector<Tensor>& parameters, const Tensor& position) {
  for (int64_t first = 0; const Tensor& parameter : parameters) {
    const Tensor numbers = numbers_of(parameter);
    numbers.copy_(
        position.narrow(0, first, numbers.numel()).view(numbers.sizes()).to(numbers.device()));
    first += numbers.numel();
  }
}

}  // namespace

LBFGS::LBFGS(std::vector<Tensor> parameters, const LBFGSOptions& options)
    : parameters_(std::move(parameters)), options_(options) {
  if (parameters_.empty()) fail(kLbfgs, "there are no parameters");
  std::set<const engine::Value*> seen;
  for (const Tensor& parameter : parameters_) {
    internal::check_floating(kLbfgs, parameter);
    if (!parameter.is_leaf())
      fail(kLbfgs, "parameter ", seen.size(), " is the result of an operation, not a leaf");
    if (!seen.insert(&value_of(kLbfgs, parameter)).second)
      fail(kLbfgs, "parameter ", seen.size(), " is there twice");
  }
}

void LBFGS::zero_grad() const {
  for (const Tensor& parameter : parameters_) parameter.mutable_grad().reset();
}

// The two-loop recursion.
Tensor LBFGS::direction_for(const Tensor& gradient) const {
  Tensor direction = -gradient;
  if (history_.empty()) return direction;
  std::vector<double> weights(history_.size());
  for (const auto& [change, weight] : std::views::zip(history_, weights) | std::views::reverse) {
    weight = inner_product(change.of_position, direction) / change.curvature;
    direction.add_(change.of_gradient, -weight);
  }
  direction.mul_(history_.back().curvature /
                 inner_product(history_.back().of_gradient, history_.back().of_gradient));
  for (const auto& [change, weight] : std::views::zip(history_, weights))
    direction.add_(change.of_position,
                   weight - inner_product(change.of_gradient, direction) / change.curvature);
  return direction;
}

// A change without positive curvature would make the estimate indefinite.
void LBFGS::remember(const Tensor& of_position, const Tensor& of_gradient) {
  const double curvature = inner_product(of_position, of_gradient);
  if (curvature > 1e-10 * (of_position.norm() * of_gradient.norm()).item<double>())
    history_.emplace_back(of_position, of_gradient, curvature);
  while (std::ssize(history_) > options_.history_size) history_.erase(history_.begin());
}

Tensor LBFGS::step(const std::function<Tensor()>& closure) {
  if (!(options_.lr > 0) || options_.max_iter < 1 || options_.history_size < 0)
    fail(kLbfgs, "lr and max_iter must be positive, and history_size not negative");
  const NoGradGuard no_grad;
  int64_t evaluations = 0;
  const auto loss_here = [&] {
    zero_grad();
    const AutoGradMode recording(true);
    ++evaluations;
    return closure().detach();
  };
  Tensor first_loss = loss_here();
  Tensor position = joined(parameters_, false);
  LinePoint here = {0, first_loss.item<double>(), 0, joined(parameters_, true)};
  if (!std::isfinite(here.loss + largest_of(here.gradient)))
    fail(kLbfgs, "the loss or its gradient is not finite");
  if (!history_.empty() && history_[0].of_position.numel() != position.numel()) history_.clear();
  for (Change& change : history_)
    change = {change.of_position.to(position.device()), change.of_gradient.to(position.device()),
              change.curvature};

  const int64_t most_evaluations =
      options_.max_eval.value_or(options_.max_iter + options_.max_iter / 4);
  for (int64_t iteration = 0;
       iteration < options_.max_iter && largest_of(here.gradient) > options_.tolerance_grad;
       ++iteration) {
    const Tensor direction = direction_for(here.gradient);
    here.slope = inner_product(here.gradient, direction);
    const auto evaluate = [&](double step) {
      move_to(parameters_, add(position, direction, step));
      const auto loss = loss_here().item<double>();
      const Tensor gradient = joined(parameters_, true);
      return LinePoint{step, loss, inner_product(gradient, direction), gradient};
    };
    // Without a history, nothing says how long the gradient's step should be.
    const double first_step =
        options_.lr *
        (history_.empty() ? std::min(1.0, 1 / direction.abs().sum().item<double>()) : 1);
    const double resolution = options_.tolerance_change / largest_of(direction);
    LinePoint next = here;
    try {
      next = strong_wolfe_search(evaluate, here, first_step, resolution);
    } catch (...) {
      move_to(parameters_, position);
      throw;
    }
    move_to(parameters_, add(position, direction, next.step));
    const Tensor before = std::exchange(position, joined(parameters_, false));
    remember(position - before, next.gradient - here.gradient);
    if (next.step == 0) history_.clear();
    const double gain = here.loss - next.loss;
    here = {0, next.loss, 0, next.gradient};
    if (next.step <= resolution || gain <= options_.tolerance_change ||
        evaluations >= most_evaluations)
      break;
  }
  return first_loss;
}

void LBFGS::write_state(const std::string& prefix, StateDict& state) const {
  std::vector<Tensor> changes;
  changes.reserve(history_.size());
  for (const Change& change : history_)
    changes.push_back(stack({change.of_position, change.of_gradient}));
  state[prefix + "history"] =
      changes.empty() ? empty({0, 2, 0}, dtype(kDouble).device(kCPU)) : stack(changes);
}

void LBFGS::read_state(const std::string& prefix, StateLoad& load) {
  const Tensor saved = load.take(prefix + "history");
  if (!saved.defined()) return;
  if (saved.is_sparse() || saved.dim() != 3 || saved.size(1) != 2)
    return load.report(prefix + "history",
                       "is not a dense tensor of shape [iterations, 2, elements]");
  std::vector<Change> history;
  for (const Tensor& change : saved.detach().to(kDouble).clone().unbind())
    history.emplace_back(change[0], change[1], inner_product(change[0], change[1]));
  if (!std::ranges::all_of(history, [](const Change& each) { return each.curvature > 0; }))
    return load.report(prefix + "history", "has a curvature that is not positive");
  load.on_success(
      [this, history = std::move(history)]() mutable { history_ = std::move(history); });
}

}  // namespace lacuna::optim
