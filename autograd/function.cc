#include "lacuna/autograd/function.h"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <memory>
#include <span>
#include <string_view>

#include "lacuna/engine/anomaly.h"
#include "lacuna/engine/linear_nodes.h"
#include "lacuna/engine/modes.h"
#include "lacuna/engine/saved_value.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna::autograd {
namespace {

std::string readable_name(const std::type_info& type) {
  const std::unique_ptr<char, decltype(&std::free)> name(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), &std::free);
  return name ? name.get() : type.name();
}

auto find_same(const variable_list& tensors, const Tensor& wanted) {
  return std::ranges::find_if(tensors, [&](const Tensor& each) { return each.is_same(wanted); });
}

bool contains(const variable_list& tensors, const Tensor& wanted) {
  return find_same(tensors, wanted) != tensors.end();
}

// A node that throws if it is differentiated. It marks a dependence that the graph did not record,
// so that a derivative through it is an error instead of a silent zero.
class Untracked final : public engine::Node {
 public:
  Untracked(std::string_view function, const char* reason) : function_(function), reason_(reason) {}

  static Tensor wrap(const Tensor& x, std::span<const engine::Edge> depends_on,
                     std::string_view function, const char* reason) {
    const auto node = Ref<Untracked>::make(function, reason);
    for (const engine::Edge& edge : depends_on) node->add_input(edge);
    Tensor wrapped(value_of(function, x));
    become_output_of(wrapped, *node);
    return wrapped;
  }

  std::string_view name() const override { return function_; }

  void backward(const engine::BackwardCall& /*call*/) override {
    fail(function_, "its backward cannot be differentiated, because it ", reason_);
  }

 private:
  std::string function_;
  const char* reason_;
};

constexpr const char* kBypassesGraph =
    "reads values outside the graph, through data_ptr, item, detach or NoGradGuard; write it in "
    "tensor operations, or as a Function of its own";
constexpr const char* kUsesIntermediate =
    "uses a tensor that forward made and did not return; compute that from the inputs or outputs, "
    "or pass it to mark_non_differentiable if it is a constant";

}  // namespace

class FunctionNode final : public engine::Node {
 public:
  explicit FunctionNode(const FunctionCall& call)
      : type_(call.type), backward_(call.backward), is_tensor_(call.is_tensor) {
    for (const Tensor& input : call.inputs) add_input(edge_of(input));
  }

  static variable_list apply(const FunctionCall& call,
                             const std::function<variable_list(AutogradContext*)>& forward) {
    const bool recorded =
        std::ranges::any_of(call.inputs, &Tensor::requires_grad) && engine::should_record();
    AutogradContext ctx;
    for (const Tensor& x : call.inputs) ctx.needs_grad_.push_back(recorded && x.requires_grad());

    variable_list made;
    {
      const Traced traced(Trace::current ? readable_name(call.type) : "",
                          Traced::Kind::kForwardWithTemporaryName);
      const NoGradGuard no_grad;
      const ScopedValue covered_by_this_node(engine::graph_was_bypassed, false);
      const ScopedValue named_as_a_whole(engine::detects_anomalies, false);
      made = forward(&ctx);
    }
    for (const Tensor& x : made) {
      if (engine::detects_anomalies && x.defined())
        engine::check_for_anomaly(readable_name(call.type), value_of("apply", x), call.inputs);
    }
    // New handles, since forward may return one of its inputs.
    variable_list results;
    for (const Tensor& x : made) results.push_back(x.defined() ? Tensor(value_of("apply", x)) : x);
    if (recorded) Ref<FunctionNode>::make(call)->adopt(std::move(ctx), call.inputs, made, results);
    return results;
  }

  std::string_view name() const override {
    return name_.get([&] { return readable_name(type_); });
  }

  bool takes_sparse_gradients() const override { return settings_.takes_sparse_grads_; }

  void backward(const engine::BackwardCall& call) override {
    AutogradContext ctx = restored_context(call.wanted);
    variable_list output_grads;
    std::vector<engine::Edge> depends_on(edges().begin(), edges().end());
    for (const Result& result : results_) {
      Tensor grad =
          result.output ? std::move(call.output_grads[*result.output]) : engine::Variable();
      if (!grad.defined() && result.spec && settings_.materialize_grads_) {
        grad = engine::zeros_for(*result.spec);
      }
      depends_on.push_back(edge_of(grad));
      output_grads.push_back(std::move(grad));
    }

    const ScopedValue watch(engine::graph_was_bypassed, false);
    variable_list grads = tensor_gradients(backward_(&ctx, std::move(output_grads)));
    const bool untracked = engine::graph_was_bypassed && GradMode::is_enabled();
    for (size_t i = 0; i < grads.size(); ++i) {
      if (!call.wanted[i] || !grads[i].defined()) continue;
      const Tensor grad = grads[i].to(edges()[i].spec().dtype);
      call.input_grads[i] =
          untracked ? Untracked::wrap(grad, depends_on, name(), kBypassesGraph) : grad;
    }
  }

  void release() override {
    for (Kept& kept : kept_) kept.value.release();
  }

 private:
  struct Result {
    std::optional<engine::OutputSpec> spec;  // if it is defined
    std::optional<uint32_t> output;          // if it is differentiable
  };

  struct Kept {
    engine::SavedValue value;
    std::optional<std::string> key;  // in saved_data; else it was given to save_for_backward
    bool is_intermediate = false;
  };

  void adopt(AutogradContext ctx, const variable_list& inputs, const variable_list& made,
             const variable_list& results) {
    for (size_t i = 0; i < made.size(); ++i) {
      Result& result = results_.emplace_back();
      if (!made[i].defined()) continue;
      result.spec.emplace(value_of("apply", made[i]));
      if (!made[i].is_floating_point() || contains(ctx.constants_, made[i])) continue;
      become_output_of(results[i], *this);
      result.output = edge_of(results[i]).output;
    }

    const auto keep = [&](const Tensor& x, std::optional<std::string> key) {
      const auto output = contains(inputs, x) ? made.end() : find_same(made, x);
      Kept& kept = kept_.emplace_back();
      kept.value.save(output == made.end() ? x : results[output - made.begin()], *this);
      kept.key = std::move(key);
      kept.is_intermediate = x.defined() && x.is_floating_point() && output == made.end() &&
                             !contains(inputs, x) && !contains(ctx.constants_, x);
    };
    for (const Tensor& x : ctx.saved_) keep(x, std::nullopt);
    for (auto& [key, item] : ctx.saved_data) {
      if (item.isTensor()) keep(std::exchange(item, {}).toTensor(), key);
    }
    ctx.saved_.clear();
    ctx.constants_.clear();
    settings_ = std::move(ctx);
  }

  AutogradContext restored_context(std::span<const bool> wanted) {
    AutogradContext ctx = settings_;
    ctx.needs_grad_.assign(wanted.begin(), wanted.end());
    for (const Kept& kept : kept_) {
      Tensor x = kept.value.unpack(*this);
      if (kept.is_intermediate && GradMode::is_enabled()) {
        x = Untracked::wrap(x, edges(), name(), kUsesIntermediate);
      }
      if (kept.key) {
        ctx.saved_data[*kept.key] = std::move(x);
      } else {
        ctx.saved_.push_back(std::move(x));
      }
    }
    return ctx;
  }

  // backward returns a gradient for each argument; this keeps those of the arguments that are
  // tensors.
  variable_list tensor_gradients(variable_list returned) const {
    while (returned.size() > is_tensor_.size() && !returned.back().defined()) returned.pop_back();
    if (returned.size() != is_tensor_.size()) {
      fail(name(), "backward returned ", returned.size(), " gradients, but forward has ",
           is_tensor_.size(), " arguments; return Tensor() for one that has none");
    }
    variable_list grads;
    for (size_t i = 0; i < returned.size(); ++i) {
      if (is_tensor_[i]) {
        grads.push_back(std::move(returned[i]));
      } else if (returned[i].defined()) {
        fail(name(), "backward returned a gradient for argument ", i, ", which is not a tensor");
      }
    }
    return grads;
  }

  const std::type_info& type_;
  Lazy<std::string> name_;
  decltype(FunctionCall::backward) backward_;
  std::vector<bool> is_tensor_;
  std::vector<Result> results_;
  std::deque<Kept> kept_;
  AutogradContext settings_;  // forward's context, less its tensors
};

bool AutogradContext::needs_input_grad(size_t i) const {
  if (i >= needs_grad_.size()) {
    fail("needs_input_grad", "forward has ", needs_grad_.size(), " tensor arguments, so none is ",
         i);
  }
  return needs_grad_[i];
}

variable_list FunctionCall::run(
    const std::function<variable_list(AutogradContext*)>& forward) const {
  return FunctionNode::apply(*this, forward);
}

}  // namespace lacuna::autograd
