#pragma once

#include "lacuna/tensor/kernels/arguments.h"
#include "lacuna/tensor/kernels/elementwise.h"

namespace lacuna::cuda {

/// An elementwise operation in the compute type T. With kFlat there is one loop, and each tensor
/// has that type.
///
/// The functor is chosen inside the kernel, by a branch that all threads take alike. That keeps the
/// number of kernels small, and costs little beside the memory traffic.
template <class T, bool kFlat>
struct Map {
  static constexpr int kPerThread = 4;

  MapArgs args;
  int64_t count;
  int64_t threads;

  LACUNA_PORTABLE void operator()(int64_t thread) const {
    // All loads come before the first use, so that their latencies overlap.
    T values[kPerThread][MapArgs::kMaxInputs];
    int64_t places[kPerThread];
    LACUNA_UNROLL
    for (int e = 0; e < kPerThread; ++e) {
      places[e] = load(thread + e * threads, values[e]);
    }
    fn::Elementwise::branch(args.functor, [&]<class F>(F) {
      if constexpr (fn::kComputesIn<F, T>) {
        LACUNA_UNROLL
        for (int e = 0; e < kPerThread; ++e) {
          values[e][0] = fn::apply_to<F>([&](int k) { return values[e][k]; });
        }
      }
    });
    LACUNA_UNROLL
    for (int e = 0; e < kPerThread; ++e) {
      if (thread + e * threads >= count) break;
      if constexpr (kFlat) {
        args.out.as<T>()[places[e]] = values[e][0];
      } else {
        args.out.store(places[e], values[e][0]);
      }
    }
  }

 private:
  // Loads the operands of element `i`, or ones if `i` is past the end, and returns the offset of
  // its result.
  LACUNA_PORTABLE int64_t load(int64_t i, T* operands) const {
    const bool is_spare = i >= count;
    int64_t place = 0;
    int64_t offsets[MapArgs::kMaxInputs] = {};
    for (int d = 0; d < (kFlat ? 1 : args.rank); ++d) {
      const bool is_last = kFlat || d == args.rank - 1;
      const int64_t index = is_last ? i : i % args.sizes[d];
      if (!is_last) i /= args.sizes[d];
      place += index * args.out_strides[d];
      LACUNA_UNROLL
      for (int k = 0; k < MapArgs::kMaxInputs; ++k) {
        if (k < args.arity) offsets[k] += index * args.inputs[k].strides[d];
      }
    }
    LACUNA_UNROLL
    for (int k = 0; k < MapArgs::kMaxInputs; ++k) {
      const MapArgs::Operand& input = args.inputs[k];
      if (k >= args.arity || is_spare) {
        operands[k] = 1;
      } else if (!input.elements.data) {
        operands[k] = input.number.to<T>();
      } else {
        operands[k] =
            kFlat ? input.elements.as<T>()[offsets[k]] : input.elements.load<T>(offsets[k]);
      }
    }
    return place;
  }
};

}  // namespace lacuna::cuda
