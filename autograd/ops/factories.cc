#include "lacuna/autograd/ops/factories.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "lacuna/autograd/internal/leaves.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/launch.h"
#include "lacuna/tensor/dense/map.h"
#include "lacuna/tensor/dense/narrowing.h"
#include "lacuna/tensor/kernels/memory.h"

namespace lacuna {
namespace internal {

Tensor make_leaf(engine::Value value, const TensorOptions& options) {
  return Tensor(std::move(value)).requires_grad_(options.requires_grad());
}

Tensor make_like(std::string_view op, const Tensor& x, const TensorOptions& options,
                 const std::function<DenseTensor(IntArrayRef, DType, Device)>& make) {
  const DenseTensor& stored = value_of(op, x).stored();
  DenseTensor made =
      make(stored.sizes(), options.dtype_or(x.dtype()), options.device_or(x.device()));
  if (!x.is_sparse()) return make_leaf(std::move(made), options);
  const Sparsity sparsity = sparse_of(op, x).sparsity().to(made.device());
  return make_leaf(SparseTensor(sparsity, std::move(made)), options);
}

Tensor copy_of(const void* data, int64_t count, DType dtype, const TensorOptions& options) {
  const Tensor source = from_blob(const_cast<void*>(data), count, dtype);
  const DType natural = is_floating_point(dtype) ? kFloat : kLong;
  const DType target = options.dtype_or(natural);
  if (const auto misfit = dense::find_misfit(dense_of("tensor", source), target))
    checked_fit("tensor", *misfit, target);
  const DenseTensor copy = dense::clone(dense_of("tensor", source), target);
  return make_leaf(dense::to_device(copy, options.device()), options);
}

}  // namespace internal

namespace {

TensorOptions inherited(const Tensor& x, const TensorOptions& options) {
  return options.dtype(options.dtype_or(x.dtype())).device(options.device_or(x.device()));
}

// The bytes that a view of someone else's memory spans.
int64_t checked_extent(std::string_view op, const void* data, IntArrayRef sizes,
                       IntArrayRef strides, DType dtype) {
  if (reinterpret_cast<uintptr_t>(data) % element_size(dtype) != 0) {
    fail(op, "the pointer is not aligned for ", dtype);
  }
  if (strides.size() != sizes.size() ||
      std::ranges::any_of(strides, [](int64_t s) { return s < 0; })) {
    fail(op, "shape ", sizes, " needs as many strides, none negative, but got ", strides);
  }
  if (checked_numel(op, sizes) == 0) return 0;
  double span = 1;
  for (size_t dim = 0; dim < sizes.size(); ++dim) {
    span += static_cast<double>(sizes[dim] - 1) * static_cast<double>(strides[dim]);
  }
  if (span >= 0x1p59)
    fail(op, "shape ", sizes, " with strides ", strides, " spans more than any memory");
  return strided_extent(sizes, strides) * element_size(dtype);
}

int64_t arange_count(Scalar start, Scalar end, Scalar step, bool real) {
  const auto fail_range = [&](std::string_view problem) {
    fail("arange", "the range from ", start.to<double>(), " to ", end.to<double>(), " in steps of ",
         step.to<double>(), problem);
  };
  // Long double holds every int64_t, and their differences.
  const auto wide = [&](Scalar x) -> long double {
    if (real) return x.to<double>();
    return x.to<int64_t>();
  };
  const long double steps = (wide(end) - wide(start)) / wide(step);
  const long double count = std::ceil(real ? static_cast<double>(steps) : steps);
  if (!(steps >= 0) || wide(step) == 0) fail_range(" never gets there");
  if (count >= 0x1p63L) fail_range(" is too long");
  return static_cast<int64_t>(count);
}

}  // namespace

TensorData::TensorData(std::initializer_list<TensorData> rows) {
  if (rows.size() > 0) sizes_ = rows.begin()->sizes_;
  for (const TensorData& row : rows) {
    if (IntArrayRef(row.sizes_) != sizes_) {
      fail("tensor", "the nested lists are ragged: one has shape ", IntArrayRef(sizes_),
           " and another ", IntArrayRef(row.sizes_));
    }
    numbers_.append_range(row.numbers_);
  }
  sizes_.insert(0, std::ssize(rows));
}

Tensor tensor(const TensorData& data, const TensorOptions& options) {
  DType natural = data.numbers_.empty() ? kFloat : kBool;
  for (const Scalar& number : data.numbers_)
    natural = promote_types(natural, number.default_dtype());
  const DenseTensor host = DenseTensor::empty(data.sizes_, options.dtype_or(natural), kCPU);
  const Output elements = {host.data(), host.dtype()};
  for (int64_t i = 0; i < host.numel(); ++i)
    elements.store(i, checked_fit("tensor", data.numbers_[i], host.dtype()));
  return internal::make_leaf(dense::to_device(host, options.device()), options);
}

Tensor tensor(const Tensor& other, const TensorOptions& options) {
  engine::graph_was_bypassed |= other.requires_grad();
  const Tensor source(value_of("tensor", other));
  const Tensor converted = source.to(inherited(source, options).requires_grad(false));
  return (converted.is_same(source) ? source.clone() : converted)
      .requires_grad_(options.requires_grad());
}

Tensor from_storage(Ref<Storage> storage, IntArrayRef sizes, const TensorOptions& options) {
  checked_numel("from_storage", sizes);
  return from_storage(std::move(storage), sizes, contiguous_strides(sizes), 0, options);
}

Tensor from_storage(Ref<Storage> storage, IntArrayRef sizes, IntArrayRef strides, int64_t offset,
                    const TensorOptions& options) {
  constexpr std::string_view kOp = "from_storage";
  if (!storage) fail(kOp, "the storage is null");
  check_same_device(kOp, storage->device(), resolve(options.device_or(storage->device())));
  const DType dtype = options.dtype();
  const int64_t bytes = checked_extent(kOp, storage->address(), sizes, strides, dtype);
  if (offset < 0 || bytes > storage->nbytes() ||
      offset > (storage->nbytes() - bytes) / element_size(dtype)) {
    fail(kOp, "shape ", sizes, " of ", dtype, " with strides ", strides, " from element ", offset,
         " does not fit in ", storage->nbytes(), " bytes");
  }
  Tensor view = internal::make_leaf(
      DenseTensor(std::move(storage), dtype, sizes.dims(), strides.dims(), offset), options);
  mark_view(view, true);
  return view;
}

Tensor from_blob(void* data, IntArrayRef sizes, const TensorOptions& options) {
  return from_blob(data, sizes, std::function<void(void*)>(), options);
}

Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides, const TensorOptions& options) {
  return from_blob(data, sizes, strides, {}, options);
}

Tensor from_blob(void* data, IntArrayRef sizes, std::function<void(void*)> deleter,
                 const TensorOptions& options) {
  checked_numel("from_blob", sizes);
  return from_blob(data, sizes, contiguous_strides(sizes), std::move(deleter), options);
}

Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides,
                 std::function<void(void*)> deleter, const TensorOptions& options) {
  constexpr std::string_view kOp = "from_blob";
  const DType dtype = options.dtype();
  if (checked_numel(kOp, sizes) > 0 && !data) fail(kOp, "the pointer is null");
  const int64_t bytes = checked_extent(kOp, data, sizes, strides, dtype);
  const Device device = resolve(options.device_or(kCPU));
  if (device.is_meta()) fail(kOp, "the meta device has no memory to view");
  Ref<Storage> storage = Storage::borrow(data, bytes, device, std::move(deleter));
  return internal::make_leaf(DenseTensor(std::move(storage), dtype, sizes.dims(), strides.dims()),
                             options);
}

Tensor empty(IntArrayRef sizes, const TensorOptions& options) {
  return internal::make_leaf(DenseTensor::empty(sizes, options.dtype(), options.device()), options);
}

Tensor zeros(IntArrayRef sizes, const TensorOptions& options) {
  checked_numel("zeros", sizes);
  return full(sizes, 0.0, options);
}

Tensor ones(IntArrayRef sizes, const TensorOptions& options) {
  checked_numel("ones", sizes);
  return full(sizes, 1.0, options);
}

Tensor full(IntArrayRef sizes, Scalar value, const TensorOptions& options) {
  checked_numel("full", sizes);
  const DType dtype = options.dtype_or(value.default_dtype());
  return internal::make_leaf(
      dense::full(sizes, checked_fit("full", value, dtype), dtype, options.device()), options);
}

Tensor empty_like(const Tensor& x, const TensorOptions& options) {
  return internal::make_like("empty_like", x, options, DenseTensor::empty);
}

Tensor zeros_like(const Tensor& x, const TensorOptions& options) {
  return internal::make_like("zeros_like", x, options, dense::zeros);
}

Tensor ones_like(const Tensor& x, const TensorOptions& options) { return full_like(x, 1, options); }

Tensor full_like(const Tensor& x, Scalar value, const TensorOptions& options) {
  return internal::make_like(
      "full_like", x, options, [&](IntArrayRef sizes, DType dtype, Device device) {
        return dense::full(sizes, checked_fit("full_like", value, dtype), dtype, device);
      });
}

Tensor arange(Scalar end, const TensorOptions& options) { return arange(0, end, 1, options); }

Tensor arange(Scalar start, Scalar end, const TensorOptions& options) {
  return arange(start, end, 1, options);
}

Tensor arange(Scalar start, Scalar end, Scalar step, const TensorOptions& options) {
  const bool real = std::max({start.dtype(), end.dtype(), step.dtype()}) == kDouble;
  const int64_t count = arange_count(start, end, step, real);
  const DType dtype = options.dtype_or(real ? kFloat : kLong);
  if (count > 0) {
    checked_fit("arange", start, dtype);
    checked_fit(
        "arange",
        real ? Scalar(start.to<double>() + step.to<double>() * static_cast<double>(count - 1))
             : Scalar(start.to<int64_t>() + step.to<int64_t>() * (count - 1)),
        dtype);
  }
  return internal::make_leaf(dense::arange(count, start, step, dtype, options.device()), options);
}

Tensor linspace(Scalar start, Scalar end, int64_t steps, const TensorOptions& options) {
  constexpr std::string_view kOp = "linspace";
  checked_numel(kOp, steps);
  const auto first = checked_fit(kOp, start, options.dtype()).to<double>();
  const auto last = checked_fit(kOp, end, options.dtype()).to<double>();
  const double step = steps > 1 ? (last - first) / static_cast<double>(steps - 1) : 0;
  const DenseTensor points = dense::arange(steps, first, step, options.dtype(), options.device());
  if (steps > 1) dense::copy_into(points.as_strided({}, {}, steps - 1), dense::number(end));
  return internal::make_leaf(points, options);
}

Tensor eye(int64_t n, const TensorOptions& options) {
  checked_numel("eye", {n, n});
  const DenseTensor matrix = dense::zeros({n, n}, options.dtype(), options.device());
  dense::copy_into(matrix.as_strided({n}, {n + 1}), dense::number(1));
  return internal::make_leaf(matrix, options);
}

Tensor Tensor::new_tensor(const TensorData& data, const TensorOptions& options) const {
  return tensor(data, inherited(*this, options));
}

Tensor Tensor::new_empty(IntArrayRef sizes, const TensorOptions& options) const {
  return empty(sizes, inherited(*this, options));
}

Tensor Tensor::new_zeros(IntArrayRef sizes, const TensorOptions& options) const {
  return zeros(sizes, inherited(*this, options));
}

Tensor Tensor::new_ones(IntArrayRef sizes, const TensorOptions& options) const {
  return ones(sizes, inherited(*this, options));
}

Tensor Tensor::new_full(IntArrayRef sizes, Scalar value, const TensorOptions& options) const {
  return full(sizes, value, inherited(*this, options));
}

}  // namespace lacuna
