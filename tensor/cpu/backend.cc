#include "lacuna/tensor/cpu/backend.h"

#include "lacuna/tensor/cpu/dispatch.h"
#include "lacuna/tensor/cpu/simd/loops.h"
#include "lacuna/tensor/runtime/host/thread_pool.h"

namespace lacuna::cpu {
void CpuBackend::softmax(const SoftmaxArgs& args) {
  visit_floating_dtype(args.in.dtype, [&]<class T>(T) {
    const int64_t length = args.length;
    parallel_for(args.rows, grain_for(4 * length + 64), [&](int64_t begin, int64_t end) {
      const Block<T> rows = {args.in.as<T>() + begin * length, length, end - begin, length};
      T* out = args.out.as<T>() + begin * length;
      dispatch<T>([&]<Isa I>() { softmax_rows<I>(rows, out, args.logarithm); });
    });
  });
}

void CpuBackend::rowwise(const RowwiseArgs& args) {
  const int64_t length = args.members / args.segments;
  const bool standardizes = args.function == RowFunction::kStandardize;
  if (!args.gradient.data && !standardizes)
    return softmax(
        {args.out, args.in, args.segments, length, args.function == RowFunction::kLogSoftmax});
  visit_floating_dtype(args.in.dtype, [&]<class T>(T) {
    parallel_for(args.segments, grain_for(4 * length + 64), [&](int64_t begin, int64_t end) {
      dispatch<T>([&]<Isa I>() {
        (standardizes ? standardize_rows<I, T> : softmax_backward_rows<I, T>)(args, begin, end);
      });
    });
  });
}

void CpuBackend::uniform(const UniformArgs& args) {
  visit_compute_dtype(args.out.dtype, [&]<class T>(T) {
    parallel_for(args.count, kChunkWork / 4, [&](int64_t begin, int64_t end) {
      Philox stream = args.stream;
      stream.first_block += begin / Philox::kPerBlock<T>;
      dispatch<T>([&]<Isa I>() { fill_uniform<I>(stream, args.out.as<T>() + begin, end - begin); });
    });
  });
}

}  // namespace lacuna::cpu
