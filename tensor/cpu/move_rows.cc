#include <algorithm>
#include <cstring>
#include <type_traits>

#include "lacuna/tensor/cpu/backend.h"
#include "lacuna/tensor/cpu/convert.h"
#include "lacuna/tensor/cpu/simd/prefetch.h"
#include "lacuna/tensor/runtime/host/scratch.h"
#include "lacuna/tensor/runtime/host/thread_pool.h"

namespace lacuna::cpu {
namespace {

// Single elements are prefetched only from a source that is larger than the caches. They often come
// in runs, so it looks further ahead.
constexpr int64_t kSmallestUncached = int64_t{16} << 20;
constexpr int64_t kElementsAhead = 4 * kPrefetchDistance;

// Takes its arguments by value, so that the compiler knows that no store changes them.
template <class Bytes>
[[gnu::noinline]] void move_range(std::byte* out, const IndexInput to, const std::byte* in,
                                  const IndexInput from, int64_t stride, Bytes bytes, int64_t begin,
                                  int64_t end, int64_t count, bool is_uncached) {
  if (to.is_identity() && !std::is_integral_v<Bytes>) {
    int64_t i = begin;
    for (; is_uncached && i < smaller(end, count - kElementsAhead); ++i) {
      __builtin_prefetch(in + from[i + kElementsAhead] * stride);
      std::memcpy(out + i * bytes, in + from[i] * stride, bytes);
    }
    for (; i < end; ++i) std::memcpy(out + i * bytes, in + from[i] * stride, bytes);
    return;
  }
  for (int64_t i = begin; i < end; ++i) {
    if (std::is_integral_v<Bytes> && i + kPrefetchDistance < count)
      prefetch_row(in + from[i + kPrefetchDistance] * stride, bytes);
    std::memcpy(out + to[i] * bytes, in + from[i] * stride, bytes);
  }
}

template <class R, class Total, class T>
[[gnu::noinline]] void fold_at(Total* totals, int64_t first, const IndexInput index, const T* in,
                               int64_t begin, int64_t end) {
  for (int64_t i = begin; i < end; ++i) {
    Total& total = totals[index[i] - first];
    total = R::apply(total, Total(in ? in[i] : 1));
  }
}

// A flip of the last dimension. The compiler vectorises that, which it cannot do for a gather.
template <class Element>
bool try_reverse(const MoveRowsArgs& args) {
  if (!args.to.is_identity() || args.in_stride != args.width || args.count != args.in_rows)
    return false;
  for (int64_t i = 0; i < args.count; ++i) {
    if (args.from[i] != args.count - 1 - i) return false;
  }
  parallel_each(args.planes, args.count, [&, count = args.count](int64_t plane) {
    const Element* in = args.in.as<Element>() + plane * count;
    std::reverse_copy(in, in + count, args.out.as<Element>() + plane * count);
  });
  return true;
}

// `bytes` is a constant for the narrowest rows, which makes each copy one instruction.
template <class Bytes>
void move_all(const MoveRowsArgs& args, Bytes bytes) {
  const int64_t stride = args.in_stride * element_size(args.in.dtype);
  const int64_t least = grain_for(bytes / 4 + 4);
  const int64_t grain = args.may_repeat ? ceil_div(least, args.count) * args.count : least;
  parallel_for(args.planes * args.count, grain, [&](int64_t begin, int64_t end) {
    for (int64_t plane = begin / args.count; plane * args.count < end; ++plane) {
      move_range(args.out.data + plane * args.out_rows * bytes, args.to,
                 args.in.data + plane * args.in_rows * stride, args.from, stride, bytes,
                 larger(0, begin - plane * args.count),
                 smaller(args.count, end - plane * args.count), args.count,
                 args.in_rows * stride > kSmallestUncached);
    }
  });
}

}  // namespace

void CpuBackend::move_rows(const MoveRowsArgs& args) {
  const int64_t bytes = args.width * element_size(args.in.dtype);
  if (args.in.dtype == kFloat && args.width == 1 && try_reverse<float>(args)) return;
  if (args.in.dtype == kDouble && args.width == 1 && try_reverse<double>(args)) return;
  if (bytes == 2) return move_all(args, std::integral_constant<int64_t, 2>());
  if (bytes == 4) return move_all(args, std::integral_constant<int64_t, 4>());
  if (bytes == 8) return move_all(args, std::integral_constant<int64_t, 8>());
  move_all(args, bytes);
}

// Sums of floats are kept in double, since they may be long.
bool CpuBackend::try_fold_at(const FoldAtArgs& args) {
  const int64_t size = args.size / args.planes;
  const int64_t count = args.count / args.planes;
  visit_compute_dtype(args.out.dtype, [&]<class T>(T) {
    visit_fold(args.fold, [&]<class R>(R) {
      using Total = std::conditional_t<std::same_as<R, fn::Sum>, LongSum<T>, T>;
      parallel_for(args.planes, grain_for(4 * (size + count)), [=](int64_t begin, int64_t end) {
        const Output out = args.out + begin * size;
        const int64_t length = (end - begin) * size;
        const bool is_staged = out.dtype != kDTypeOf<Total>;
        const Scratch<Total> stage(is_staged ? length : 0);
        Total* totals = is_staged ? stage.data() : out.as<Total>();
        if (is_staged) convert_run(Output::of(totals), out, length);
        fold_at<R>(totals, begin * size, args.index, args.in.as<T>(), begin * count, end * count);
        if (is_staged) convert_run(out, Output::of(totals), length);
      });
    });
  });
  return true;
}

}  // namespace lacuna::cpu
