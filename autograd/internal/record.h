#pragma once

// How an operation states its derivative, beside its value:
//
//   return record("mul", map<fn::Mul>("mul", a, b),
//                 wrt(a, [](Grad g, Saved b) { return g * b; }, b),
//                 wrt(b, [](Grad g, Saved a) { return g * a; }, a));
//
// Derivatives are written in public operations, so they can be differentiated in turn. They get
// tensors only through `wrt`, never by capture: that is what checks versions and frees memory.

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "lacuna/autograd/tensor.h"
#include "lacuna/engine/anomaly.h"
#include "lacuna/engine/modes.h"
#include "lacuna/engine/saved_value.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/map.h"

namespace lacuna::internal {

using Grad = const Tensor&;
using Saved = const Tensor&;

/// Stands for the operation's own result in a list of tensors to save.
inline constexpr std::nullptr_t kResult = nullptr;

inline const Tensor* address_to_save(const Tensor& tensor) { return &tensor; }
inline const Tensor* address_to_save(std::nullptr_t) { return nullptr; }

/// An operation's name, and whether its derivative accepts a row-sparse gradient for a dense
/// result, and perhaps also the ingredients of one.
struct Op {
  Op(const char* op_name, bool sparse = false) : name(op_name), takes_sparse_gradients(sparse) {}

  const char* name;
  bool takes_sparse_gradients;
  bool takes_lookups = false;
};
inline constexpr bool kTakesSparseGradients = true;

template <class Derivative, size_t N>
struct Partial {
  const Tensor& input;
  Derivative derivative;
  std::array<const Tensor*, N> to_save;
};

/// The derivative with respect to `input`, called with the result's gradient and the tensors
/// listed. They are saved only if `input` requires a gradient. What it returns is summed over the
/// dimensions that were broadcast, and cast to the input's dtype; undefined means zero.
template <class Derivative, class... ToSave>
Partial<Derivative, sizeof...(ToSave)> wrt(const Tensor& input, Derivative derivative,
                                           const ToSave&... to_save) {
  return {input, std::move(derivative), {address_to_save(to_save)...}};
}

/// Undoes broadcasting and type promotion.
Tensor fit_to_input(Tensor grad, const engine::OutputSpec& input);

template <class Derivative, size_t N>
class StoredPartial {
 public:
  explicit StoredPartial(Partial<Derivative, N>& partial)
      : derivative_(std::move(partial.derivative)) {}

  void save(const Partial<Derivative, N>& partial, const Tensor& result, const engine::Node& node) {
    if (!partial.input.requires_grad()) return;
    const auto* next = partial.to_save.begin();
    for (engine::SavedValue& slot : saved_) {
      const Tensor* tensor = *next++;
      slot.save(tensor ? *tensor : result, node);
    }
  }

  Tensor apply(const Tensor& grad, engine::Node& node) const {
    return std::apply(
        [&](const auto&... saved) { return derivative_(grad, Tensor(saved.unpack(node))...); },
        saved_);
  }

  void release() {
    for (engine::SavedValue& slot : saved_) slot.release();
  }

 private:
  [[no_unique_address]] Derivative derivative_;
  std::array<engine::SavedValue, N> saved_;
};

template <class... Stored>
class OpNode final : public engine::Node {
 public:
  template <class... Partials>
  explicit OpNode(Op op, Partials&... partials) : op_(op), partials_(partials...) {
    (add_input(edge_of(partials.input)), ...);
  }

  template <class... Partials>
  void save(const Tensor& result, const Partials&... partials) {
    std::apply([&](Stored&... stored) { (stored.save(partials, result, *this), ...); }, partials_);
  }

  std::string_view name() const override { return op_.name; }
  bool takes_sparse_gradients() const override { return op_.takes_sparse_gradients; }
  bool takes_lookups() const override { return op_.takes_lookups; }

  void backward(const engine::BackwardCall& call) override {
    const Tensor grad = std::move(call.output_grads[0]);
    size_t i = 0;
    const auto run = [&](const auto& partial) {
      if (call.wanted[i]) {
        call.input_grads[i] = fit_to_input(partial.apply(grad, *this), edges()[i].spec());
      }
      ++i;
    };
    std::apply([&](const Stored&... stored) { (run(stored), ...); }, partials_);
  }

  void release() override {
    std::apply([](Stored&... stored) { (stored.release(), ...); }, partials_);
  }

 private:
  Op op_;
  std::tuple<Stored...> partials_;
};

/// Whether an operation on these tensors is to be recorded.
template <class... Tensors>
bool is_recorded(const Tensors&... inputs) {
  return (inputs.requires_grad() || ...) && engine::should_record();
}

/// Makes a tensor of an operation's value, with a node for its derivatives if any is needed.
template <class... Derivatives, size_t... N>
Tensor record(Op op, engine::Value&& value, Partial<Derivatives, N>... partials) {
  Tensor result(std::move(value));
  if (engine::detects_anomalies) [[unlikely]] {
    engine::check_for_anomaly(op.name, value_of(op.name, result),
                              std::array<Tensor, sizeof...(N)>{partials.input...});
  }
  if (is_recorded(partials.input...) && result.is_floating_point()) {
    const auto node = Ref<OpNode<StoredPartial<Derivatives, N>...>>::make(op, partials...);
    become_output_of(result, *node);
    node->save(result, partials...);
  }
  return result;
}

using Wanted = std::span<const bool>;

template <class Derivative, size_t N>
class JointNode final : public engine::Node {
 public:
  JointNode(const char* op, Derivative derivative) : op_(op), derivative_(std::move(derivative)) {}

  void save(const std::array<const Tensor*, N>& tensors, const Tensor& result) {
    for (size_t i = 0; i < N; ++i) saved_[i].save(tensors[i] ? *tensors[i] : result, *this);
  }

  std::string_view name() const override { return op_; }

  void backward(const engine::BackwardCall& call) override {
    const Tensor grad = std::move(call.output_grads[0]);
    auto grads = std::apply(
        [&](const auto&... saved) {
          return derivative_(grad, call.wanted, Tensor(saved.unpack(*this))...);
        },
        saved_);
    for (size_t i = 0; i < grads.size(); ++i) {
      if (call.wanted[i])
        call.input_grads[i] = fit_to_input(std::move(grads[i]), edges()[i].spec());
    }
  }

  void release() override {
    for (engine::SavedValue& slot : saved_) slot.release();
    if constexpr (requires { derivative_.release(); }) derivative_.release();
  }

 private:
  const char* op_;
  Derivative derivative_;
  std::array<engine::SavedValue, N> saved_;
};

/// As record, for derivatives that share work: `derivative(g, wanted, saved...)` returns an array
/// of all of them.
template <class Derivative, class... ToSave>
Tensor record_jointly(const char* op, DenseTensor value, std::initializer_list<Tensor> inputs,
                      Derivative derivative, const ToSave&... to_save) {
  Tensor result(std::move(value));
  engine::check_for_anomaly(op, value_of(op, result), inputs);
  if (std::ranges::any_of(inputs, &Tensor::requires_grad) && engine::should_record()) {
    const auto node =
        Ref<JointNode<Derivative, sizeof...(ToSave)>>::make(op, std::move(derivative));
    for (const Tensor& input : inputs) node->add_input(edge_of(input));
    become_output_of(result, *node);
    node->save({address_to_save(to_save)...}, result);
  }
  return result;
}

/// The value of `x` outside the graph, for a use on which the derivative does not depend.
inline Tensor constant(std::string_view op, const Tensor& x) { return Tensor(value_of(op, x)); }

/// The derivative of an operation that only copies, broadcasts or casts.
inline constexpr auto kHandOn = [](Grad g) { return g; };

/// The derivative of a step function.
inline constexpr auto kFlat = [](Grad g) { return g.new_zeros(g.sizes()); };

/// Applies the elementwise functor F to dense tensors, without recording it.
template <class F, class... Tensors>
DenseTensor map(std::string_view op, const Tensors&... inputs) {
  return dense::map<F>(op, dense_of(op, inputs)...);
}

}  // namespace lacuna::internal
