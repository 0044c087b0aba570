#include "lacuna/tensor/cpu/backend.h"

#include "lacuna/tensor/cpu/dispatch.h"
#include "lacuna/tensor/cpu/host_memory.h"
#include "lacuna/tensor/cpu/simd/loops.h"
#include "lacuna/tensor/cpu/thread_pool.h"

namespace lacuna::cpu {
namespace {

class HostStorage final : public Storage {
 public:
  explicit HostStorage(int64_t bytes) : Storage(cpu::allocate(bytes), bytes, kCPU) {}
  ~HostStorage() override { deallocate(data(), nbytes()); }
};

// One allocation for both, since with so few elements that is a good part of an operation.
class TinyStorage final : public Storage {
 public:
  explicit TinyStorage(int64_t bytes) : Storage(elements_, bytes, kCPU) {}

 private:
  alignas(kCacheLine) std::byte elements_[kCacheLine];
};

}  // namespace

Ref<Storage> CpuBackend::allocate(int64_t bytes) {
  if (kCaching && bytes <= int64_t{kCacheLine}) return Ref<TinyStorage>::make(bytes);
  return Ref<HostStorage>::make(bytes);
}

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
