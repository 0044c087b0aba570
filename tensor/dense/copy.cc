#include "lacuna/tensor/dense/copy.h"

#include <algorithm>

#include "lacuna/tensor/dense/launch.h"
#include "lacuna/tensor/dense/map.h"
#include "lacuna/tensor/dense/transfer.h"
#include "lacuna/tensor/dense/views.h"
#include "lacuna/tensor/meta/backend.h"
#include "lacuna/tensor/runtime/error.h"

namespace lacuna::dense {
namespace {

bool try_join(std::string_view op, const DenseTensor& out, std::span<const DenseTensor> parts,
              int64_t dim) {
  const auto is_plain = [&](const DenseTensor& part) {
    return part.is_contiguous() && part.dtype() == out.dtype();
  };
  if (out.numel() == 0 || !std::ranges::all_of(parts, is_plain)) return false;
  const int64_t rows = product(out.sizes().slice(0, dim));
  const Launch launch(op, out.device());
  SmallVector<JoinArgs::Part, 8> matrices;
  for (const DenseTensor& part : parts)
    matrices.push_back({launch.read(part), part.numel() / rows});
  return launch->try_join({launch.write(out), matrices, rows});
}

}  // namespace

void copy_into(const DenseTensor& out, const DenseTensor& from) {
  map_into<fn::Copy>("copy_", out, from);
}

DenseTensor clone(const DenseTensor& x) { return clone(x, x.dtype()); }

DenseTensor clone(const DenseTensor& x, DType dtype) {
  DenseTensor out = DenseTensor::empty(x.sizes(), dtype, x.device());
  copy_into(out, x);
  return out;
}

DenseTensor contiguous(const DenseTensor& x) { return contiguous(x, x.dtype()); }

DenseTensor contiguous(const DenseTensor& x, DType dtype) {
  return x.is_contiguous() && x.dtype() == dtype ? x : clone(x, dtype);
}

DenseTensor cast(const DenseTensor& x, DType dtype) {
  return x.dtype() == dtype ? x : clone(x, dtype);
}

DenseTensor to_device(const DenseTensor& x, Device device) {
  if (x.device() == resolve(device)) return x;
  if (x.device().is_meta()) meta::fail_without_data("to");
  DenseTensor out = DenseTensor::empty(x.sizes(), x.dtype(), device);
  if (!device.is_meta() && x.numel() > 0) transfer(out, contiguous(x));
  return out;
}

DenseTensor full(IntArrayRef sizes, Scalar value, DType dtype, Device device) {
  DenseTensor out = DenseTensor::empty(sizes, dtype, device);
  copy_into(out, number(value));
  return out;
}

DenseTensor zeros(IntArrayRef sizes, DType dtype, Device device) {
  return full(sizes, 0, dtype, device);
}

void extend_along(std::string_view op, IntArrayRef sizes, IntArrayRef part, int64_t dim,
                  int64_t& length) {
  if (part.size() != sizes.size() || part.slice(0, dim) != sizes.slice(0, dim) ||
      part.slice(dim + 1) != sizes.slice(dim + 1)) {
    fail(op, "shapes ", sizes, " and ", part, " differ outside dimension ", dim);
  }
  if (__builtin_add_overflow(length, part[dim], &length)) {
    fail(op, "the result has more elements than 64 bits can count");
  }
}

DenseTensor cat(std::string_view op, std::span<const DenseTensor> parts, int64_t dim) {
  const DenseTensor& first = parts.front();
  Dims sizes = first.sizes().dims();
  DType dtype = first.dtype();
  int64_t length = 0;
  for (const DenseTensor& part : parts) {
    extend_along(op, sizes, part.sizes(), dim, length);
    check_same_device(op, first.device(), part.device());
    dtype = promote_types(dtype, part.dtype());
  }
  sizes[dim] = length;
  DenseTensor out = DenseTensor::empty(sizes, dtype, first.device());
  if (try_join(op, out, parts, dim)) return out;
  int64_t start = 0;
  for (const DenseTensor& part : parts) {
    copy_into(slice(out, dim, start, part.size(dim)), part);
    start += part.size(dim);
  }
  return out;
}

Scalar item(const DenseTensor& x) {
  if (x.numel() != 1)
    fail("item", "the tensor must have one element, but its shape is ", x.sizes());
  if (x.device().is_meta()) meta::fail_without_data("item");
  const DenseTensor host = to_device(x, kCPU);
  return Input{host.data(), host.dtype()}.load<Scalar>(0);
}

Scalar item(const DenseTensor& x, int64_t i) { return item(slice(x, 0, i, 1)); }

}  // namespace lacuna::dense
