#include <cstring>
#include <type_traits>

#include "lacuna/tensor/cpu/backend.h"
#include "lacuna/tensor/cpu/simd/prefetch.h"
#include "lacuna/tensor/cpu/thread_pool.h"

namespace lacuna::cpu {
namespace {

// `bytes` is a constant for the narrowest rows, which makes each copy one instruction.
template <class Bytes>
void move_all(const MoveRowsArgs& args, Bytes bytes) {
  const int64_t grain = grain_for(bytes / 4 + 4);
  parallel_for(args.planes * args.count, grain, [args, bytes](int64_t begin, int64_t end) {
    const int64_t stride = args.in_stride * element_size(args.in.dtype);
    for (int64_t plane = begin / args.count; plane * args.count < end; ++plane) {
      const std::byte* in = args.in.data + plane * args.in_rows * stride;
      std::byte* out = args.out.data + plane * args.out_rows * bytes;
      const int64_t last = smaller(args.count, end - plane * args.count);
      for (int64_t i = larger(0, begin - plane * args.count); i < last; ++i) {
        if (std::is_integral_v<Bytes> && i + kPrefetchDistance < last) {
          prefetch_row(in + args.from[i + kPrefetchDistance] * stride, bytes);
        }
        std::memcpy(out + args.to[i] * bytes, in + args.from[i] * stride, bytes);
      }
    }
  });
}

}  // namespace

void CpuBackend::move_rows(const MoveRowsArgs& args) {
  const int64_t bytes = args.width * element_size(args.in.dtype);
  if (bytes == 4) return move_all(args, std::integral_constant<int64_t, 4>());
  if (bytes == 8) return move_all(args, std::integral_constant<int64_t, 8>());
  move_all(args, bytes);
}

}  // namespace lacuna::cpu
