#include "lacuna/tensor/dense/map.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "lacuna/tensor/dense/launch.h"
#include "lacuna/tensor/dense/views.h"
#include "lacuna/tensor/runtime/error.h"

namespace lacuna::dense {
namespace {

int kind_of(DType dtype) { return is_floating_point(dtype) ? 2 : dtype == kBool ? 0 : 1; }

void plan_flat_loop(const DenseTensor& out, Operands inputs, MapArgs& args) {
  args.rank = 2;
  args.sizes[0] = out.numel();
  args.sizes[1] = args.out_strides[0] = 1;
  args.out_strides[1] = 0;
  for (size_t k = 0; k < inputs.size(); ++k) {
    args.inputs[k].strides[0] = inputs[k]->numel() > 1;
    args.inputs[k].strides[1] = 0;
  }
}

// Coalesces dimensions into the fewest loops that cover `out`. A dimension is merged with the one
// inside it if, in every operand, its stride continues that one.
[[gnu::noinline]] void plan_loops(std::string_view op, const DenseTensor& out, Operands inputs,
                                  MapArgs& args) {
  const auto is_flat = [&](const DenseTensor* x) {
    return x->numel() == 1 || (x->numel() == out.numel() && x->is_contiguous());
  };
  if (out.is_contiguous() && std::ranges::all_of(inputs, is_flat))
    return plan_flat_loop(out, inputs, args);

  int rank = 0;
  const auto add_loop = [&](int64_t size, int64_t from_inside) {
    args.sizes[rank] = size;
    args.out_strides[rank] = broadcast_stride(out, from_inside);
    for (size_t k = 0; k < inputs.size(); ++k) {
      args.inputs[k].strides[rank] = broadcast_stride(*inputs[k], from_inside);
    }
    ++rank;
  };
  const auto continues_last_loop = [&](int64_t from_inside) {
    const int64_t size = args.sizes[rank - 1];
    bool continues = broadcast_stride(out, from_inside) == args.out_strides[rank - 1] * size;
    for (size_t k = 0; k < inputs.size(); ++k) {
      continues &=
          broadcast_stride(*inputs[k], from_inside) == args.inputs[k].strides[rank - 1] * size;
    }
    return continues;
  };

  // Loops follow the result's order in memory.
  SmallVector<int64_t, 2 * MapArgs::kMaxRank> order;
  for (int64_t from_inside = 0; from_inside < out.dim(); ++from_inside)
    order.push_back(from_inside);
  std::ranges::sort(order, {}, [&](int64_t from_inside) {
    return std::pair(broadcast_stride(out, from_inside), from_inside);
  });
  for (const int64_t from_inside : order) {
    const int64_t size = out.size(out.dim() - 1 - from_inside);
    if (size == 1) continue;
    if (rank > 0 && continues_last_loop(from_inside)) {
      args.sizes[rank - 1] *= size;
    } else if (rank < MapArgs::kMaxRank) {
      add_loop(size, from_inside);
    } else {
      fail(op, "shape ", out.sizes(), " has more than ", MapArgs::kMaxRank,
           " dimensions that are not contiguous");
    }
  }
  while (rank < 2) add_loop(1, out.dim());
  args.rank = rank;
}

// A number is compared as the tensor would store it, so that a half tensor of 0.1 equals 0.1.
Scalar rounded_to(DType dtype, Scalar value) {
  return visit_dtype(dtype, [&]<class T>(T) { return Scalar(value.to<T>()); });
}

// Whether `model` is floating-point and contiguous, and each input either matches it or is a
// number. Then there is nothing to broadcast or promote, which would be most of the work for a
// small tensor.
bool are_alike(const DenseTensor& model, Operands inputs) {
  bool alike = model.is_contiguous() && is_floating_point(model.dtype()) && !model.is_number();
  for (const DenseTensor* x : inputs) {
    alike &= x == &model || x->is_number() ||
             (x->dtype() == model.dtype() && x->is_contiguous() && x->sizes() == model.sizes());
  }
  return alike;
}

[[gnu::flatten]] void launch_map(std::string_view op, FunctorId functor, DType dtype,
                                 const DenseTensor& out, Operands inputs, bool is_flat) {
  const Launch launch(op, out.device());
  MapArgs args;
  describe_terms(launch, functor, dtype, inputs, args);
  // Bool converts to Float in vectors, and either type computes with 0 and 1 exactly.
  if (dtype == kBool && functor.kind != fn::Kind::kInteger &&
      functor.index != kFunctorId<fn::Copy>.index)
    args.compute = kFloat;
  args.out = launch.write(out);
  args.writes_trained = out.storage()->is_trained();
  if (out.numel() == 0) return;
  is_flat ? plan_flat_loop(out, inputs, args) : plan_loops(op, out, inputs, args);
  launch->map(args);
}

}  // namespace

DType operand_type(FunctorId functor, Operands inputs) {
  const DType dtype = result_type(inputs);
  return functor.kind == fn::Kind::kFloating && !is_floating_point(dtype) ? kFloat : dtype;
}

void describe_terms(const Launch& launch, FunctorId functor, DType dtype, Operands inputs,
                    MapArgs& args) {
  args.functor = functor.index;
  args.arity = static_cast<int>(inputs.size());
  args.compute = compute_dtype(dtype);
  for (size_t k = 0; k < inputs.size(); ++k) {
    const DenseTensor& input = *inputs[k];
    MapArgs::Operand& operand = args.inputs[k];
    if (input.is_number()) {
      operand.elements = {};
      operand.number = Input{input.data(), input.dtype()}.load<Scalar>(0);
      if (functor.kind == fn::Kind::kPredicate && is_floating_point(dtype))
        operand.number = rounded_to(dtype, operand.number);
      // Subtraction adds the negated number, which is why Byte takes negative ones too.
      if (functor.kind == fn::Kind::kArithmetic && is_narrow_integer(dtype) &&
          !(dtype == kByte && (-operand.number).fits(dtype)))
        checked_fit(launch.op(), operand.number, dtype);
    } else {
      operand.elements = launch.read(input);
    }
  }
}

Extent extent_of(std::string_view op, Operands inputs) {
  Extent extent = {inputs.front()->sizes().dims(), inputs.front()->device()};
  for (const DenseTensor* x : inputs.subspan(1)) {
    if (x->is_number()) continue;
    extent.device = x->device();
    if (x->sizes() != extent.sizes) extent.sizes = broadcast_sizes(op, extent.sizes, x->sizes());
  }
  return extent;
}

DType result_type(Operands operands) {
  const DenseTensor& first = *operands.front();
  const auto is_plain = [&](const DenseTensor* x) {
    return x->dtype() == first.dtype() && !x->is_number();
  };
  if (std::ranges::all_of(operands, is_plain)) return first.dtype();

  std::array<std::optional<DType>, 3> by_priority;
  for (const DenseTensor* x : operands) {
    const DType dtype = x->is_number() && x->dtype() == kDouble ? kFloat : x->dtype();
    std::optional<DType>& slot = by_priority[x->is_number() ? 2 : x->dim() == 0 ? 1 : 0];
    slot = promote_types(slot.value_or(dtype), dtype);
  }
  DType result = kBool;
  for (const std::optional<DType>& dtype : by_priority) {
    if (dtype && kind_of(*dtype) > kind_of(result)) result = *dtype;
  }
  return result;
}

DenseTensor empty_like_inputs(IntArrayRef sizes, DType dtype, Device device, Operands inputs) {
  DenseTensor out = DenseTensor::empty(sizes, dtype, device);
  const DenseTensor* model = nullptr;
  for (const DenseTensor* x : inputs) {
    if (x->numel() != out.numel()) continue;
    if (x->is_contiguous() || x->dim() != out.dim() || (model && x->strides() != model->strides()))
      return out;
    model = x;
  }
  return model && MemoryOrder::of(*model) ? out.as_strided(sizes.dims(), model->strides().dims())
                                          : out;
}

DenseTensor map(std::string_view op, FunctorId functor, Operands inputs) {
  const bool is_predicate = functor.kind == fn::Kind::kPredicate;
  if (const DenseTensor& first = *inputs.front(); !is_predicate && are_alike(first, inputs)) {
    DenseTensor out = first.new_contiguous_twin();
    launch_map(op, functor, out.dtype(), out, inputs, /*is_flat=*/true);
    return out;
  }
  const auto [sizes, device] = extent_of(op, inputs);
  const DType dtype = operand_type(functor, inputs);
  DenseTensor out = empty_like_inputs(sizes, is_predicate ? kBool : dtype, device, inputs);
  launch_map(op, functor, dtype, out, inputs, /*is_flat=*/false);
  return out;
}

void map_into(std::string_view op, FunctorId functor, const DenseTensor& out, Operands inputs) {
  if (!inputs[0]->is_number() && are_alike(out, inputs))
    return launch_map(op, functor, out.dtype(), out, inputs, /*is_flat=*/true);
  for (const DenseTensor* x : inputs) {
    if (!broadcasts_to(x->sizes(), out.sizes())) {
      fail(op, "shape ", x->sizes(), " does not broadcast to the destination's ", out.sizes());
    }
  }
  // A number that is copied is converted once, to what the result stores.
  const bool is_copy = functor.index == kFunctorId<fn::Copy>.index;
  const bool fills_reals = is_copy && inputs[0]->is_number() && is_floating_point(out.dtype());
  const DType dtype = fills_reals ? out.dtype()
                      : is_copy   ? inputs[0]->dtype()
                                  : operand_type(functor, inputs);
  launch_map(op, functor, dtype, out, inputs, /*is_flat=*/false);
}

}  // namespace lacuna::dense
