#include "lacuna/tensor/dense/views.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/runtime/error.h"

namespace lacuna::dense {

Dims infer_sizes(std::string_view op, IntArrayRef from, IntArrayRef sizes) {
  const int64_t numel = product(from);
  Dims inferred = sizes.dims();
  int64_t* unknown = std::ranges::find(inferred, -1);
  if (unknown != inferred.end()) {
    if (std::ranges::count(sizes, -1) > 1) fail(op, "shape ", sizes, " has more than one -1");
    *unknown = 1;
    const int64_t known = checked_numel(op, inferred);
    if (known == 0) fail(op, "the -1 in shape ", sizes, " could be any size");
    *unknown = numel / known;
  }
  if (checked_numel(op, inferred) != numel) {
    fail(op, "shape ", sizes, " cannot hold the ", numel, " elements of shape ", from);
  }
  return inferred;
}

std::optional<DenseTensor> try_view(const DenseTensor& x, IntArrayRef sizes) {
  if (x.is_contiguous()) return x.as_strided(sizes.dims(), contiguous_strides(sizes));

  // Starting from the innermost, each new dimension is split off a group of old ones whose elements
  // are evenly spaced.
  Dims strides(sizes.size());
  int64_t unused_dims = x.dim();
  int64_t run_size = 1;
  int64_t run_stride = 1;
  for (size_t dim = sizes.size(); dim-- > 0;) {
    while (run_size % sizes[dim] != 0) {
      --unused_dims;
      if (x.size(unused_dims) == 1) continue;
      if (run_size == 1) run_stride = x.stride(unused_dims);
      if (x.stride(unused_dims) != run_size * run_stride) return std::nullopt;
      run_size *= x.size(unused_dims);
    }
    strides[dim] = run_stride;
    run_stride *= sizes[dim];
    run_size /= sizes[dim];
  }
  return x.as_strided(sizes.dims(), std::move(strides));
}

DenseTensor reshape(const DenseTensor& x, IntArrayRef sizes) {
  if (auto view = try_view(x, sizes)) return *std::move(view);
  return reshape(clone(x), sizes);
}

DenseTensor permute(const DenseTensor& x, IntArrayRef dims) {
  Dims sizes;
  Dims strides;
  for (const int64_t dim : dims) {
    sizes.push_back(x.size(dim));
    strides.push_back(x.stride(dim));
  }
  return x.as_strided(std::move(sizes), std::move(strides));
}

DenseTensor transpose(const DenseTensor& x, int64_t dim0, int64_t dim1) {
  dim0 = wrap_dim("transpose", dim0, x.dim());
  dim1 = wrap_dim("transpose", dim1, x.dim());
  if (dim0 == dim1) return x;
  Dims sizes = x.sizes().dims();
  Dims strides = x.strides().dims();
  std::swap(sizes[dim0], sizes[dim1]);
  std::swap(strides[dim0], strides[dim1]);
  return x.as_strided(std::move(sizes), std::move(strides));
}

Dims expanded_sizes(IntArrayRef from, IntArrayRef sizes) {
  Dims expanded = sizes.dims();
  for (size_t back = 1; back <= std::min(from.size(), sizes.size()); ++back) {
    if (sizes[sizes.size() - back] == -1) expanded[sizes.size() - back] = from[from.size() - back];
  }
  checked_numel("expand", expanded);
  if (!broadcasts_to(from, expanded))
    fail("expand", "shape ", from, " does not broadcast to ", sizes);
  return expanded;
}

DenseTensor expand(const DenseTensor& x, IntArrayRef sizes) {
  const int64_t lead = std::ssize(sizes) - x.dim();
  Dims strides(sizes.size(), 0);
  for (int64_t dim = 0; dim < x.dim(); ++dim) {
    if (sizes[lead + dim] == x.size(dim)) strides[lead + dim] = x.stride(dim);
  }
  return x.as_strided(sizes.dims(), std::move(strides));
}

DenseTensor slice(const DenseTensor& x, int64_t dim, int64_t start, int64_t length, int64_t step) {
  Dims sizes = x.sizes().dims();
  Dims strides = x.strides().dims();
  sizes[dim] = length;
  if (length > 1) strides[dim] *= step;
  const int64_t skip = length > 0 && x.numel() > 0 ? start * x.stride(dim) : 0;
  return x.as_strided(std::move(sizes), std::move(strides), skip);
}

bool overlaps_itself(const DenseTensor& x) {
  if (x.is_contiguous()) return false;
  SmallVector<std::pair<int64_t, int64_t>, 8> steps;
  for (int64_t dim = 0; dim < x.dim(); ++dim) {
    if (x.size(dim) > 1) steps.push_back({x.stride(dim), x.size(dim)});
  }
  std::ranges::sort(steps);
  int64_t extent = 1;
  for (const auto& [stride, size] : steps) {
    if (stride < extent) return true;
    extent += (size - 1) * stride;
  }
  return false;
}

bool may_overlap(const DenseTensor& a, const DenseTensor& b) {
  if (a.device() != b.device() || !a.data() || !b.data()) return false;
  const auto end = [](const DenseTensor& x) {
    return x.data() + strided_extent(x.sizes(), x.strides()) * element_size(x.dtype());
  };
  return std::less()(a.data(), end(b)) && std::less()(b.data(), end(a));
}

std::optional<MemoryOrder> MemoryOrder::of(const DenseTensor& x) {
  if (x.is_contiguous()) return std::nullopt;
  MemoryOrder found = {wrap_dims("permute", {}, x.dim()), Dims(x.dim())};
  std::ranges::sort(found.order, std::greater(),
                    [&](int64_t dim) { return std::pair(x.stride(dim), -dim); });
  if (!permute(x, found.order).is_contiguous()) return std::nullopt;
  for (int64_t i = 0; i < x.dim(); ++i) found.place[found.order[i]] = i;
  return found;
}

}  // namespace lacuna::dense
