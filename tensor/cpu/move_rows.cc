#include <cstring>
#include <type_traits>

#include "lacuna/tensor/cpu/backend.h"
#include "lacuna/tensor/cpu/simd/prefetch.h"
#include "lacuna/tensor/runtime/host/thread_pool.h"

namespace lacuna::cpu {
namespace {

// Takes its arguments by value, so that the compiler knows that no store changes them.
template <class Bytes>
[[gnu::noinline]] void move_range(std::byte* out, const IndexInput to, const std::byte* in,
                                  const IndexInput from, int64_t stride, Bytes bytes, int64_t begin,
                                  int64_t end, int64_t count) {
  if (to.is_identity() && !std::is_integral_v<Bytes>) {
    for (int64_t i = begin; i < end; ++i)
      std::memcpy(out + i * bytes, in + from[i] * stride, bytes);
    return;
  }
  for (int64_t i = begin; i < end; ++i) {
    if (std::is_integral_v<Bytes> && i + kPrefetchDistance < count)
      prefetch_row(in + from[i + kPrefetchDistance] * stride, bytes);
    std::memcpy(out + to[i] * bytes, in + from[i] * stride, bytes);
  }
}

// `bytes` is a constant for the narrowest rows, which makes each copy one instruction.
template <class Bytes>
void move_all(const MoveRowsArgs& args, Bytes bytes) {
  const int64_t stride = args.in_stride * element_size(args.in.dtype);
  parallel_for(args.planes * args.count, grain_for(bytes / 4 + 4), [&](int64_t begin, int64_t end) {
    for (int64_t plane = begin / args.count; plane * args.count < end; ++plane) {
      move_range(args.out.data + plane * args.out_rows * bytes, args.to,
                 args.in.data + plane * args.in_rows * stride, args.from, stride, bytes,
                 larger(0, begin - plane * args.count),
                 smaller(args.count, end - plane * args.count), args.count);
    }
  });
}

}  // namespace

void CpuBackend::move_rows(const MoveRowsArgs& args) {
  const int64_t bytes = args.width * element_size(args.in.dtype);
  if (bytes == 2) return move_all(args, std::integral_constant<int64_t, 2>());
  if (bytes == 4) return move_all(args, std::integral_constant<int64_t, 4>());
  if (bytes == 8) return move_all(args, std::integral_constant<int64_t, 8>());
  move_all(args, bytes);
}

}  // namespace lacuna::cpu
