#pragma once

#include <functional>
#include <string_view>

#include "lacuna/autograd/tensor.h"
#include "lacuna/engine/variable_state.h"

namespace lacuna::internal {

/// A leaf of a new value, which requires a gradient if the options say so.
Tensor make_leaf(engine::Value value, const TensorOptions& options);

/// A leaf like `x`, whose stored numbers `make` provides.
Tensor make_like(std::string_view op, const Tensor& x, const TensorOptions& options,
                 const std::function<DenseTensor(IntArrayRef, DType, Device)>& make);

}  // namespace lacuna::internal
