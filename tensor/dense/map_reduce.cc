#include "lacuna/tensor/dense/map_reduce.h"

#include <optional>

#include "lacuna/tensor/dense/reduce.h"
#include "lacuna/tensor/dense/views.h"

namespace lacuna::dense {
namespace {

// The loops of the terms, innermost first, and an operand's stride in each.
class Loops {
 public:
  // The dimensions from `first` to `last` are folded.
  Loops(IntArrayRef sizes, int64_t first, int64_t last)
      : sizes_(sizes), bounds_{std::ssize(sizes), last + 1, first, 0} {}

  int64_t size(int loop) const {
    return product(sizes_.slice(bounds_[loop + 1], bounds_[loop] - bounds_[loop + 1]));
  }

  // None if the loop's dimensions are not evenly spaced in `x`.
  std::optional<int64_t> stride(int loop, const DenseTensor& x) const {
    int64_t stride = 0;
    int64_t covered = 1;
    for (int64_t dim = bounds_[loop]; dim-- > bounds_[loop + 1]; covered *= sizes_[dim]) {
      const int64_t own = broadcast_stride(x, std::ssize(sizes_) - 1 - dim);
      if (covered == 1) stride = own;
      if (sizes_[dim] > 1 && own != covered * stride) return std::nullopt;
    }
    return stride;
  }

 private:
  IntArrayRef sizes_;
  std::array<int64_t, 4> bounds_;
};

// Returns false if an operand's dimensions cannot be merged into these loops, or if it is neither
// contiguous nor constant along the innermost one.
bool try_plan(const Loops& loops, Operands inputs, MapArgs& terms) {
  terms.rank = 0;
  for (int loop = loops.size(0) == 1 ? 1 : 0; loop < 3; ++loop, ++terms.rank) {
    terms.sizes[terms.rank] = loops.size(loop);
    terms.out_strides[terms.rank] = 0;
    for (size_t k = 0; k < inputs.size(); ++k) {
      const std::optional<int64_t> stride = loops.stride(loop, *inputs[k]);
      if (!stride || (terms.rank == 0 && *stride > 1)) return false;
      terms.inputs[k].strides[terms.rank] = *stride;
    }
  }
  return true;
}

}  // namespace

DenseTensor map_reduce(std::string_view op, Fold fold, IntArrayRef dims, FunctorId functor,
                       Operands inputs, int64_t divisor) {
  if (functor.index == kFunctorId<fn::Copy>.index)
    return reduce(op, fold, *inputs[0], dims, divisor);
  const auto [sizes, device] = extent_of(op, inputs);
  const DType dtype = operand_type(functor, inputs);
  if (!dims.empty() && product(sizes) > 0) {
    const size_t run = start_of_last_run(dims);
    const Loops loops(sizes, dims[run], dims.back());
    if (MapArgs terms; try_plan(loops, inputs, terms)) {
      Dims kept = sizes;
      for (const int64_t dim : dims.slice(run)) kept[dim] = 1;
      const DenseTensor out = DenseTensor::empty(kept, compute_dtype(dtype), device);
      const Launch launch(op, device);
      describe_terms(launch, functor, dtype, inputs, terms);
      if (launch->try_reduce_terms({fold,
                                    launch.write(out),
                                    {},
                                    loops.size(2),
                                    loops.size(1),
                                    loops.size(0),
                                    run == 0 ? divisor : 1},
                                   terms)) {
        return run == 0 ? out : reduce(op, fold, out, dims.slice(0, run), divisor);
      }
    }
  }
  const DenseTensor terms = empty_like_inputs(sizes, compute_dtype(dtype), device, inputs);
  map_into(op, functor, terms, inputs);
  return reduce(op, fold, terms, dims, divisor);
}

}  // namespace lacuna::dense
