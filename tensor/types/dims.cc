#include "lacuna/tensor/types/dims.h"

#include <algorithm>
#include <ostream>

#include "lacuna/tensor/runtime/error.h"

namespace lacuna {

std::ostream& operator<<(std::ostream& out, IntArrayRef values) {
  out << '[';
  for (size_t i = 0; i < values.size(); ++i) out << (i > 0 ? ", " : "") << values[i];
  return out << ']';
}

int64_t checked_numel(std::string_view op, IntArrayRef sizes) {
  // Strides multiply the other sizes even when one is zero, so that product must fit as well.
  int64_t span = 1;
  bool empty = false;
  for (const int64_t size : sizes) {
    if (size < 0) fail(op, "shape ", sizes, " has a negative size");
    empty |= size == 0;
    if (__builtin_mul_overflow(span, std::max<int64_t>(size, 1), &span)) {
      fail(op, "shape ", sizes, " has more elements than 64 bits can count");
    }
  }
  return empty ? 0 : span;
}

int64_t wrap_dim(std::string_view op, int64_t dim, int64_t rank) {
  const int64_t count = std::max<int64_t>(rank, 1);
  if (dim < -count || dim >= count) {
    fail(op, "dimension ", dim, " is out of range [", -count, ", ", count - 1, "]");
  }
  return dim < 0 ? dim + count : dim;
}

int64_t existing_dim(std::string_view op, int64_t dim, IntArrayRef sizes) {
  if (sizes.empty()) fail(op, "the tensor has no dimensions");
  return wrap_dim(op, dim, std::ssize(sizes));
}

Dims wrap_dims(std::string_view op, IntArrayRef dims, int64_t rank) {
  Dims wrapped;
  if (dims.empty()) {
    for (int64_t dim = 0; dim < rank; ++dim) wrapped.push_back(dim);
    return wrapped;
  }
  for (const int64_t dim : dims) wrapped.push_back(wrap_dim(op, dim, rank));
  std::ranges::sort(wrapped);
  if (std::ranges::adjacent_find(wrapped) != wrapped.end()) {
    fail(op, "dimensions ", dims, " name one twice");
  }
  if (rank == 0) wrapped.clear();
  return wrapped;
}

Dims broadcast_sizes(std::string_view op, IntArrayRef a, IntArrayRef b) {
  const IntArrayRef shorter = a.size() < b.size() ? a : b;
  Dims sizes = (a.size() < b.size() ? b : a).dims();
  const size_t lead = sizes.size() - shorter.size();
  for (size_t i = 0; i < shorter.size(); ++i) {
    int64_t& size = sizes[lead + i];
    if (size == 1) {
      size = shorter[i];
    } else if (shorter[i] != 1 && shorter[i] != size) {
      fail(op, "shapes ", a, " and ", b, " do not broadcast");
    }
  }
  return sizes;
}

bool broadcasts_to(IntArrayRef sizes, IntArrayRef target) {
  return sizes.size() <= target.size() &&
         std::ranges::equal(sizes, target.slice(target.size() - sizes.size()),
                            [](int64_t from, int64_t to) { return from == to || from == 1; });
}

Dims concat(IntArrayRef first, IntArrayRef second) {
  Dims both = first.dims();
  both.append(second.begin(), second.end());
  return both;
}

Dims broadcast_dims(IntArrayRef sizes, IntArrayRef target) {
  const int64_t lead = std::ssize(target) - std::ssize(sizes);
  Dims dims;
  for (int64_t dim = 0; dim < std::ssize(target); ++dim) {
    if (dim < lead || sizes[dim - lead] != target[dim]) dims.push_back(dim);
  }
  return dims;
}

Dims contiguous_strides(IntArrayRef sizes) {
  Dims strides(sizes.size(), 1);
  for (size_t dim = sizes.size(); dim-- > 1;) {
    strides[dim - 1] = strides[dim] * std::max<int64_t>(sizes[dim], 1);
  }
  return strides;
}

}  // namespace lacuna
