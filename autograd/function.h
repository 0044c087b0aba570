#pragma once

/// \file
/// Differentiable operations that you write yourself.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <typeinfo>
#include <utility>
#include <variant>
#include <vector>

#include "lacuna/autograd/grad.h"
#include "lacuna/autograd/tensor.h"

namespace lacuna::autograd {

/// An entry of AutogradContext::saved_data, which holds a number, a tensor, a string or a list of
/// integers. Reading it as another of these kinds throws.
class SavedItem {
 public:
  /// Holds nothing.
  SavedItem() = default;
  /// Holds a Scalar.
  SavedItem(Scalar number) : item_(number) {}
  /// Holds a C++ number.
  template <Number T>
  SavedItem(T number) : item_(Scalar(number)) {}
  /// Holds a tensor.
  SavedItem(Tensor tensor) : item_(std::move(tensor)) {}
  /// Holds a string.
  SavedItem(std::string text) : item_(std::move(text)) {}
  /// Holds a copy of a C string.
  SavedItem(const char* text) : item_(std::string(text)) {}
  /// Holds a copy of a list of integers, such as a shape.
  SavedItem(IntArrayRef sizes) : item_(sizes.vec()) {}
  /// Holds a vector of integers.
  SavedItem(std::vector<int64_t> sizes) : item_(std::move(sizes)) {}

  /// Whether the entry holds a tensor.
  bool isTensor() const { return std::holds_alternative<Tensor>(item_); }
  /// Returns the number as a Scalar.
  Scalar toScalar() const { return get<Scalar>("a number"); }
  /// Returns the number as a double.
  double toDouble() const { return toScalar().to<double>(); }
  /// Returns the number as an integer.
  int64_t toInt() const { return toScalar().to<int64_t>(); }
  /// Returns the number as a bool.
  bool toBool() const { return toScalar().to<bool>(); }
  /// Returns the tensor.
  const Tensor& toTensor() const { return get<Tensor>("a tensor"); }
  /// Returns the string.
  const std::string& toStringRef() const { return get<std::string>("a string"); }
  /// Returns the list of integers.
  const std::vector<int64_t>& toIntVector() const { return get<std::vector<int64_t>>("sizes"); }

 private:
  template <class T>
  const T& get(const char* kind) const {
    if (!std::holds_alternative<T>(item_)) fail("saved_data", "this entry does not hold ", kind);
    return std::get<T>(item_);
  }

  std::variant<std::monostate, Scalar, Tensor, std::string, std::vector<int64_t>> item_;
};

/// Carries state from a Function's forward to its backward.
class AutogradContext {
 public:
  /// Keeps tensors for backward. Changing one in place before then is an error.
  void save_for_backward(variable_list tensors) { saved_ = std::move(tensors); }
  /// Returns the tensors that were given to save_for_backward(), in the same order.
  variable_list get_saved_variables() const { return saved_; }

  /// Whether the i-th of forward's tensor arguments needs a gradient.
  bool needs_input_grad(size_t i) const;

  /// Declares outputs that have no gradient, or saved tensors that are constants, such as a mask.
  void mark_non_differentiable(const variable_list& tensors) {
    constants_.insert(constants_.end(), tensors.begin(), tensors.end());
  }

  /// Sets what backward gets for an output that no gradient reached: zeros if true, which is the
  /// default, or else an undefined tensor.
  void set_materialize_grads(bool materialize) { materialize_grads_ = materialize; }

  /// Sets whether backward accepts a row-sparse gradient for a dense output. By default such a
  /// gradient is made dense first.
  void set_takes_sparse_grads(bool takes_sparse) { takes_sparse_grads_ = takes_sparse; }

  /// Other values that forward keeps for backward, by name.
  std::map<std::string, SavedItem> saved_data;

 private:
  /// \cond INTERNAL
  friend class FunctionNode;
  /// \endcond

  variable_list saved_;
  variable_list constants_;
  std::vector<bool> needs_grad_;
  bool materialize_grads_ = true;
  bool takes_sparse_grads_ = false;
};

/// \cond INTERNAL
/// One application of a Function, with its types erased.
struct FunctionCall {
  template <class Argument>
  void add_argument(const Argument& argument) {
    if constexpr (std::derived_from<Argument, Tensor>) {
      inputs.push_back(argument);
      is_tensor.push_back(true);
    } else if constexpr (std::same_as<Argument, variable_list>) {
      for (const Tensor& tensor : argument) add_argument(tensor);
    } else if constexpr (std::same_as<Argument, std::optional<Tensor>>) {
      add_argument(argument.value_or(Tensor()));
    } else {
      is_tensor.push_back(false);
    }
  }

  /// Runs `forward` with grad mode off, and records its outputs.
  variable_list run(const std::function<variable_list(AutogradContext*)>& forward) const;

  const std::type_info& type;
  variable_list (*backward)(AutogradContext*, variable_list&&);
  variable_list inputs = {};
  std::vector<bool> is_tensor = {};
};

/// \endcond

/// The base of a differentiable operation that you write yourself.
///
///     struct Cube : Function<Cube> {
///       static Tensor forward(AutogradContext* ctx, const Tensor& x) {
///         ctx->save_for_backward({x});
///         return x * x * x;
///       }
///       static variable_list backward(AutogradContext* ctx, variable_list grads) {
///         return {grads[0] * 3 * ctx->get_saved_variables()[0].square()};
///       }
///     };
///     Tensor y = Cube::apply(x);
///
/// `forward` returns a tensor or a list of them. `backward` returns a gradient for each of
/// forward's arguments (one for each element of a list), undefined where there is none.
///
/// Higher derivatives come from differentiating `backward`. They throw where that would give a
/// wrong result: if `backward` reads a value outside the graph (by data_ptr, item, detach or a
/// NoGradGuard), or uses a saved tensor that is not an input, an output, or marked as
/// non-differentiable.
template <class Derived>
struct Function {
  /// Calls `Derived::forward` with grad mode off, and records the call in the graph.
  template <class... Arguments>
  static auto apply(Arguments&&... arguments) {
    FunctionCall call = {typeid(Derived), [](AutogradContext* ctx, variable_list&& grads) {
                           return variable_list(Derived::backward(ctx, std::move(grads)));
                         }};
    (call.add_argument(arguments), ...);
    const auto forward = [&](AutogradContext* ctx) {
      return Derived::forward(ctx, std::forward<Arguments>(arguments)...);
    };
    if constexpr (std::same_as<decltype(forward(nullptr)), Tensor>) {
      return Tensor(call.run([&](AutogradContext* ctx) { return variable_list{forward(ctx)}; })[0]);
    } else {
      return call.run(forward);
    }
  }
};

}  // namespace lacuna::autograd
