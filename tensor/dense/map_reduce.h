#pragma once

#include <array>
#include <concepts>
#include <string_view>

#include "lacuna/tensor/dense/map.h"
#include "lacuna/tensor/kernels/reductions.h"

namespace lacuna::dense {

DenseTensor map_reduce(std::string_view op, Fold fold, IntArrayRef dims, FunctorId functor,
                       Operands inputs, int64_t divisor = 1);

/// A fused `map` and `reduce`. F's results stay in the compute dtype, and are not stored if the
/// operands are evenly strided.
template <class F, std::same_as<DenseTensor>... Inputs>
  requires(sizeof...(Inputs) == F::kArity)
DenseTensor fold_of(std::string_view op, Fold fold, IntArrayRef dims, const Inputs&... inputs) {
  return map_reduce(op, fold, dims, kFunctorId<F>, std::array{&inputs...});
}

/// Their sum, divided by `count`.
template <class F, std::same_as<DenseTensor>... Inputs>
DenseTensor sum_of(std::string_view op, IntArrayRef dims, int64_t count, const Inputs&... inputs) {
  return map_reduce(op, Fold::kSum, dims, kFunctorId<F>, std::array{&inputs...}, count);
}

}  // namespace lacuna::dense
