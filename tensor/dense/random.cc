#include "lacuna/tensor/dense/random.h"

#include <bit>

#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/launch.h"
#include "lacuna/tensor/dense/map.h"
#include "lacuna/tensor/dense/views.h"
#include "lacuna/tensor/kernels/hashing.h"
#include "lacuna/tensor/runtime/host/thread_pool.h"

namespace lacuna::dense {
namespace {

// Normal numbers are made a slab at a time, so that their uniform ones take little memory.
constexpr int64_t kNormalSlab = int64_t{1} << 20;

// Philox::uniform, in a compute dtype.
DenseTensor draw(IntArrayRef sizes, DType dtype, Device device, RandomStream& stream) {
  DenseTensor out = DenseTensor::empty(sizes, dtype, device);
  if (out.numel() == 0) return out;
  const int64_t blocks = ceil_div(out.numel() * element_size(dtype), sizeof(Philox::Block));
  const Launch launch("rand", out.device());
  launch->uniform({launch.write(out), out.numel(), stream.take(blocks)});
  return out;
}

}  // namespace

DenseTensor uniform(IntArrayRef sizes, DType dtype, Device device, RandomStream& stream) {
  DenseTensor drawn = draw(sizes, compute_dtype(dtype), device, stream);
  if (drawn.dtype() == dtype) return drawn;
  // Rounding to the nearest half could reach 1.
  DenseTensor out = DenseTensor::empty(sizes, dtype, device);
  map_into<fn::RoundDown>("rand", out, drawn, number(dtype == kHalf ? 2048 : 256));
  return out;
}

DenseTensor normal(IntArrayRef sizes, DType dtype, Device device, RandomStream& stream) {
  DenseTensor out = DenseTensor::empty(sizes, dtype, device);
  const DenseTensor flat = reshape(out, out.numel());
  const int64_t slab = device.is_meta() ? out.numel() : kNormalSlab;
  for (int64_t start = 0; start < out.numel(); start += slab) {
    const int64_t count = smaller(slab, out.numel() - start);
    const DenseTensor radius = draw(count, compute_dtype(dtype), device, stream);
    const DenseTensor angle = draw(count, compute_dtype(dtype), device, stream);
    map_into<fn::BoxMuller>("randn", slice(flat, 0, start, count), radius, angle);
  }
  return out;
}

DenseTensor keyed_normal(uint64_t seed, std::span<const int64_t> keys, int64_t width) {
  const int64_t count = std::ssize(keys);
  const DenseTensor drawn = DenseTensor::empty({count, 2 * width}, kFloat, kCPU);
  const Launch launch("randn", kCPU);
  const Output rows = launch.write(drawn);
  cpu::parallel_each(count, 8 * width + 32, [&](int64_t i) {
    launch->uniform({rows + i * 2 * width, 2 * width, {fn::hash(fn::hash(seed, 0), keys[i]), 0}});
  });
  return map<fn::BoxMuller>("randn", slice(drawn, 1, 0, width), slice(drawn, 1, width, width));
}

DenseTensor integers(IntArrayRef sizes, int64_t low, int64_t count, DType dtype, Device device,
                     RandomStream& stream) {
  DenseTensor out = DenseTensor::empty(sizes, dtype, device);
  map_into<fn::IntoRange>("randint", out, draw(sizes, kLong, device, stream), number(low),
                          number(count));
  return out;
}

DenseTensor permutation(int64_t count, Device device, RandomStream& stream) {
  // Equal keys would keep their order and bias the shuffle, so the keys get enough bits that only
  // about one in a million has a tie.
  const auto bits = smaller(62, std::bit_width(static_cast<uint64_t>(count)) + 20);
  const int64_t bound = int64_t{1} << bits;
  return sort_keys(integers(count, 0, bound, kLong, device, stream), bound).order;
}

}  // namespace lacuna::dense
