#pragma once

/// \file
/// The base class of Tensor.

#include <cstdint>
#include <string_view>

#include "lacuna/tensor/runtime/device.h"
#include "lacuna/tensor/runtime/internal/ref.h"
#include "lacuna/tensor/types/dims.h"
#include "lacuna/tensor/types/dtype.h"
#include "lacuna/tensor/types/layout.h"

namespace lacuna::engine {

class Value;

/// A handle to a value and its place in the graph. Copies are handles to the same variable.
///
/// This is the base of Tensor, and the only part of the engine that a program sees. It answers
/// questions about the value; engine/variable_state.h gives the library the value itself.
class Variable {
 public:
  /// Makes an undefined variable.
  Variable() = default;
  /// \cond INTERNAL
  /// Makes a variable that requires no gradient.
  explicit Variable(Value&& value);
  /// Makes a variable that requires no gradient, and shares the value's memory.
  explicit Variable(const Value& value);
  /// \endcond

  /// Whether the handle refers to anything. A default-constructed one does not.
  bool defined() const { return static_cast<bool>(header_); }
  /// Whether both handles refer to the same tensor.
  bool is_same(const Variable& other) const { return header_ == other.header_; }
  /// Returns the number of handles to this tensor.
  int64_t use_count() const { return header_ ? header_->use_count() : 0; }

  /// Whether the layout is COO, CSR or CSC.
  bool is_sparse() const { return layout() != kStrided; }
  /// Returns how the elements are stored: kStrided for a dense tensor, or a sparse layout.
  Layout layout() const { return header_ ? header_->layout : kStrided; }
  /// Returns the length of each dimension.
  IntArrayRef sizes() const { return header("sizes").sizes; }
  /// Returns the type of the elements.
  DType dtype() const { return header("dtype").dtype; }
  /// Returns the device whose memory holds the elements.
  Device device() const { return header("device").device; }

  /// Whether backward passes compute a gradient for this tensor.
  bool requires_grad() const { return header_ && header_->requires_grad; }
  /// Whether this tensor is not the result of a recorded operation.
  bool is_leaf() const;
  /// Whether this tensor was made as a view of another one's memory.
  bool is_view() const { return header_ && header_->is_view; }

 private:
  /// \cond INTERNAL
  friend class VariableState;
  /// \endcond

  // The base of VariableState, which keeps these fields up to date.
  struct Header : RefCounted {
    IntArrayRef sizes;
    Device device;
    DType dtype = kFloat;
    Layout layout = kStrided;
    bool requires_grad = false;
    bool is_view = false;
  };

  const Header& header(std::string_view op) const {
    if (!header_) fail_undefined(op);
    return *header_;
  }

  [[noreturn]] static void fail_undefined(std::string_view op);

  Ref<Header> header_;
};

}  // namespace lacuna::engine
