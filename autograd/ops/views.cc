#include "lacuna/autograd/ops/views.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/internal/sparse_structure.h"
#include "lacuna/engine/linear_nodes.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/views.h"

namespace lacuna {

using namespace internal;

namespace {

template <class Derivative>
Tensor record_view(const char* op, DenseTensor view, const Tensor& x, Derivative derivative) {
  const bool shares = view.storage() == dense_of(op, x).storage();
  Tensor result = record(op, std::move(view), wrt(x, std::move(derivative)));
  mark_view(result, shares);
  return result;
}

Tensor reshape_to(const char* op, const Tensor& x, IntArrayRef sizes) {
  if (x.is_sparse()) return reshape_sparse(x, sizes);
  return record_view(op, dense::reshape(dense_of(op, x), sizes), x,
                     [from = x.sizes().dims()](Grad g) { return g.reshape(from); });
}

Tensor take_range(const char* op, const Tensor& x, const engine::Window& window) {
  return x.is_sparse() ? slice_sparse(op, x, window) : Tensor(engine::slice(op, x, window));
}

}  // namespace

Tensor reshape(const Tensor& x, IntArrayRef sizes) {
  return reshape_to("reshape", x,
                    dense::infer_sizes("reshape", value_of("reshape", x).sizes(), sizes));
}

Tensor Tensor::view(IntArrayRef sizes) const {
  const Dims inferred = dense::infer_sizes("view", dense_of("view", *this).sizes(), sizes);
  if (!dense::try_view(dense_of("view", *this), inferred)) {
    fail("view", "shape ", this->sizes(), " with strides ", strides(), " cannot be viewed as ",
         sizes, "; reshape() copies when it must");
  }
  return reshape_to("view", *this, inferred);
}

Tensor flatten(const Tensor& x, int64_t start_dim, int64_t end_dim) {
  const IntArrayRef from = value_of("flatten", x).sizes();
  const int64_t first = wrap_dim("flatten", start_dim, x.dim());
  const int64_t last = wrap_dim("flatten", end_dim, x.dim());
  if (first > last) fail("flatten", "dimension ", start_dim, " comes after ", end_dim);
  if (from.empty()) return reshape_to("flatten", x, 1);
  Dims sizes = concat(from.slice(0, first), from.slice(last + 1));
  sizes.insert(first, product(from.slice(first, last - first + 1)));
  return reshape_to("flatten", x, sizes);
}

Tensor unflatten(const Tensor& x, int64_t dim, IntArrayRef sizes) {
  const IntArrayRef from = value_of("unflatten", x).sizes();
  dim = existing_dim("unflatten", dim, from);
  const Dims parts = dense::infer_sizes("unflatten", from[dim], sizes);
  return reshape_to("unflatten", x, concat(concat(from.slice(0, dim), parts), from.slice(dim + 1)));
}

Tensor squeeze(const Tensor& x) {
  Dims sizes;
  for (const int64_t size : value_of("squeeze", x).sizes()) {
    if (size != 1) sizes.push_back(size);
  }
  return reshape_to("squeeze", x, sizes);
}

Tensor squeeze(const Tensor& x, int64_t dim) {
  Dims sizes = value_of("squeeze", x).sizes().dims();
  dim = wrap_dim("squeeze", dim, x.dim());
  if (!sizes.empty() && sizes[dim] == 1) sizes.erase(dim);
  return reshape_to("squeeze", x, sizes);
}

Tensor unsqueeze(const Tensor& x, int64_t dim) {
  Dims sizes = value_of("unsqueeze", x).sizes().dims();
  sizes.insert(wrap_dim("unsqueeze", dim, x.dim() + 1), 1);
  return reshape_to("unsqueeze", x, sizes);
}

Tensor permute(const Tensor& x, IntArrayRef dims) {
  if (dims.size() != value_of("permute", x).sizes().size()) {
    fail("permute", dims, " is not an order of the dimensions of shape ", x.sizes());
  }
  wrap_dims("permute", dims, x.dim());
  Dims order;
  Dims inverse(dims.size());
  for (const int64_t dim : dims) {
    order.push_back(wrap_dim("permute", dim, x.dim()));
    inverse[order.back()] = std::ssize(order) - 1;
  }
  if (x.is_sparse()) return permute_sparse(x, order);
  return record_view("permute", dense::permute(dense_of("permute", x), order), x,
                     [inverse](Grad g) { return g.permute(inverse); });
}

Tensor movedim(const Tensor& x, int64_t source, int64_t destination) {
  const auto rank = std::ssize(value_of("movedim", x).sizes());
  source = wrap_dim("movedim", source, rank);
  destination = wrap_dim("movedim", destination, rank);
  Dims order = wrap_dims("movedim", {}, rank);
  if (source != destination) {
    order.erase(source);
    order.insert(destination, source);
  }
  return permute(x, order);
}

Tensor transpose(const Tensor& x, int64_t dim0, int64_t dim1) {
  if (!x.is_sparse()) {
    return record_view("transpose", dense::transpose(dense_of("transpose", x), dim0, dim1), x,
                       [dim0, dim1](Grad g) { return g.transpose(dim0, dim1); });
  }
  Dims order(x.dim());
  std::ranges::iota(order, 0);
  std::swap(order[wrap_dim("transpose", dim0, x.dim())],
            order[wrap_dim("transpose", dim1, x.dim())]);
  return permute_sparse(x, order);
}

Tensor t(const Tensor& x) {
  if (value_of("t", x).sizes().size() > 2) {
    fail("t", "shape ", x.sizes(), " has more than 2 dimensions; use transpose()");
  }
  return transpose(x, 0, -1);
}

Tensor broadcast_to(const Tensor& x, IntArrayRef sizes) {
  const Dims target = dense::expanded_sizes(value_of("expand", x).sizes(), sizes);
  if (x.is_sparse()) return x.sizes() == target ? x : as_part_of(x, expand_sparse(x, target));
  return record_view("expand", dense::expand(dense_of("expand", x), target), x, kHandOn);
}

Tensor narrow(const Tensor& x, int64_t dim, int64_t start, int64_t length) {
  dim = existing_dim("narrow", dim, value_of("narrow", x).sizes());
  const int64_t size = x.size(dim);
  const int64_t first = start < 0 ? start + size : start;
  if (first < 0 || first > size || length < 0 || length > size - first) {
    fail("narrow", length, " elements from ", start, " do not fit in dimension ", dim, " of shape ",
         x.sizes());
  }
  return take_range("narrow", x, {dim, first, length, 1});
}

Tensor slice(const Tensor& x, int64_t dim, std::optional<int64_t> start, std::optional<int64_t> end,
             int64_t step) {
  dim = existing_dim("slice", dim, value_of("slice", x).sizes());
  return take_range("slice", x,
                    engine::Window::of_slice("slice", dim, x.size(dim), start, end, step));
}

Tensor select(const Tensor& x, int64_t dim, int64_t index) {
  dim = existing_dim("select", dim, value_of("select", x).sizes());
  const int64_t size = x.size(dim);
  if (index < -size || index >= size) {
    fail("select", "index ", index, " is out of range for dimension ", dim, " of shape ",
         x.sizes());
  }
  Tensor part = squeeze(take_range("select", x, {dim, index < 0 ? index + size : index, 1}), dim);
  return x.is_sparse() ? as_part_of(x, std::move(part)) : part;
}

Tensor Tensor::reshape(IntArrayRef sizes) const { return lacuna::reshape(*this, sizes); }
Tensor Tensor::flatten(int64_t start_dim, int64_t end_dim) const {
  return lacuna::flatten(*this, start_dim, end_dim);
}
Tensor Tensor::squeeze() const { return lacuna::squeeze(*this); }
Tensor Tensor::squeeze(int64_t dim) const { return lacuna::squeeze(*this, dim); }
Tensor Tensor::unsqueeze(int64_t dim) const { return lacuna::unsqueeze(*this, dim); }
Tensor Tensor::permute(IntArrayRef dims) const { return lacuna::permute(*this, dims); }
Tensor Tensor::transpose(int64_t dim0, int64_t dim1) const {
  return lacuna::transpose(*this, dim0, dim1);
}
Tensor Tensor::t() const { return lacuna::t(*this); }
Tensor Tensor::expand(IntArrayRef sizes) const { return broadcast_to(*this, sizes); }
Tensor Tensor::narrow(int64_t dim, int64_t start, int64_t length) const {
  return lacuna::narrow(*this, dim, start, length);
}
Tensor Tensor::slice(int64_t dim, std::optional<int64_t> start, std::optional<int64_t> end,
                     int64_t step) const {
  return lacuna::slice(*this, dim, start, end, step);
}
Tensor Tensor::select(int64_t dim, int64_t index) const {
  return lacuna::select(*this, dim, index);
}
Tensor Tensor::unflatten(int64_t dim, IntArrayRef sizes) const {
  return lacuna::unflatten(*this, dim, sizes);
}
Tensor Tensor::movedim(int64_t source, int64_t destination) const {
  return lacuna::movedim(*this, source, destination);
}

}  // namespace lacuna
