#pragma once

#include <array>
#include <span>
#include <string_view>

#include "lacuna/tensor/dense/dense_tensor.h"
#include "lacuna/tensor/dense/launch.h"
#include "lacuna/tensor/kernels/elementwise.h"

namespace lacuna::dense {

using Operands = std::span<const DenseTensor* const>;

/// The promoted dtype of these operands. A tensor without dimensions affects it only if it is of a
/// higher kind (bool < integer < floating-point) than the tensors with dimensions, and a C++ number
/// only if it is of a higher kind than all tensors.
DType result_type(Operands operands);

struct FunctorId {
  int index;
  fn::Kind kind;
};

template <class F>
inline constexpr FunctorId kFunctorId = {fn::Elementwise::kIndex<F>, F::kKind};

/// The dtype in which a functor takes these operands.
DType operand_type(FunctorId functor, Operands inputs);

/// The shape to which operands broadcast, and the device of the last that is not a number.
struct Extent {
  Dims sizes;
  Device device;
};
Extent extent_of(std::string_view op, Operands inputs);

/// Sets all of `args` but the result and the loops.
void describe_terms(const Launch& launch, FunctorId functor, DType dtype, Operands inputs,
                    MapArgs& args);

/// A new tensor that lies in memory as a result of `map` would.
DenseTensor empty_like_inputs(IntArrayRef sizes, DType dtype, Device device, Operands inputs);

DenseTensor map(std::string_view op, FunctorId functor, Operands inputs);
void map_into(std::string_view op, FunctorId functor, const DenseTensor& out, Operands inputs);

/// Applies F to each element, with broadcasting and type promotion, into a new tensor. The result
/// is contiguous, unless all inputs of its shape share another memory order, which it then keeps.
template <class F, std::same_as<DenseTensor>... Inputs>
  requires(sizeof...(Inputs) == F::kArity)
DenseTensor map(std::string_view op, const Inputs&... inputs) {
  return map(op, kFunctorId<F>, std::array{&inputs...});
}

/// The same, converted into `out`, to whose shape the inputs must broadcast. An input may be `out`
/// itself, but may not overlap it otherwise. This allocates nothing.
template <class F, std::same_as<DenseTensor>... Inputs>
  requires(sizeof...(Inputs) == F::kArity)
void map_into(std::string_view op, const DenseTensor& out, const Inputs&... inputs) {
  map_into(op, kFunctorId<F>, out, std::array{&inputs...});
}

inline DenseTensor number(Scalar value) { return DenseTensor::number(value); }

}  // namespace lacuna::dense
