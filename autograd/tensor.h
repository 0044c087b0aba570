#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "lacuna/autograd/grad_mode.h"
#include "lacuna/engine/variable.h"
#include "lacuna/tensor/runtime/error.h"
#include "lacuna/tensor/runtime/storage.h"
#include "lacuna/tensor/types/layout.h"
#include "lacuna/tensor/types/scalar.h"
#include "lacuna/tensor/types/tensor_options.h"

namespace lacuna {

class MutableGrad;
class Operand;
class TensorData;

/// A dense or sparse array that can record how it was computed. It is a handle, one pointer wide:
/// copies are the same tensor.
///
/// Most methods are a free function with this tensor as the first argument, and are described
/// there.
class Tensor : public engine::Variable {
 public:
  Tensor() = default;
  Tensor(const Variable& variable) : Variable(variable) {}
  Tensor(Variable&& variable) : Variable(std::move(variable)) {}
  using Variable::Variable;

  Tensor(const Tensor&) = default;
  Tensor(Tensor&&) = default;
  Tensor& operator=(const Tensor&) & = default;
  Tensor& operator=(Tensor&&) & = default;
  ~Tensor() = default;

  /// Assigning to a temporary, as in `x[0] = 1`, writes to its elements. It is an error if nothing
  /// else can see those.
  const Tensor& operator=(const Operand& source) &&;  // NOLINT(misc-unconventional-assign-operator)

  // Properties. Variable has defined(), sizes(), dtype(), device(), layout(), is_sparse(),
  // requires_grad() and is_leaf().
  int64_t dim() const { return std::ssize(sizes()); }
  int64_t size(int64_t dim) const;
  int64_t numel() const { return product(sizes()); }
  IntArrayRef strides() const;
  int64_t stride(int64_t dim) const;
  bool is_contiguous() const;
  const Ref<Storage>& storage() const;
  int64_t storage_offset() const;
  DType scalar_type() const { return dtype(); }
  int64_t element_size() const { return lacuna::element_size(dtype()); }
  bool is_floating_point() const { return lacuna::is_floating_point(dtype()); }
  bool is_signed() const { return lacuna::is_signed(dtype()); }
  bool is_cpu() const { return device().is_cpu(); }
  bool is_cuda() const { return device().is_cuda(); }
  bool is_meta() const { return device().is_meta(); }
  TensorOptions options() const { return lacuna::dtype(dtype()).device(device()); }

  /// The only element. It is an error if that does not fit in T.
  Scalar item() const;
  template <Number T>
  T item() const {
    const Scalar number = item();
    if (!number.fits<T>()) fail("item", number, " does not fit in the C++ type that was asked for");
    return number.to<T>();
  }

  /// The first element of a dense tensor whose dtype is T's, in its device's memory. Lacuna cannot
  /// see writes through this, so do not change a value that backward still needs.
  void* data_ptr() const;
  template <Number T>
  T* data_ptr() const {
    if (dtype() != kDTypeOf<T>) fail("data_ptr", "the tensor is ", dtype(), ", not ", kDTypeOf<T>);
    return static_cast<T*>(data_ptr());
  }

  // Gradients: grad.h.
  const Tensor& requires_grad_(bool requires_grad = true) const;
  const Tensor& set_requires_grad(bool requires_grad) const {
    return requires_grad_(requires_grad);
  }
  /// What backward passes have added up for this leaf; undefined if nothing. It has a sparse leaf's
  /// pattern and layout, and may be sparse rows for a dense leaf.
  Tensor grad() const;
  /// The gradient as something to assign to or reset().
  MutableGrad mutable_grad() const;
  void backward(const Tensor& gradient = {}, std::optional<bool> retain_graph = std::nullopt,
                bool create_graph = false) const;
  /// Makes the result of a recorded operation keep its grad(), as a leaf does.
  void retain_grad() const;

  /// Calls `hook` with this tensor's gradient in each backward pass, once it is complete. The hook
  /// may change it in place, or return another to go on with. That of a dense tensor is dense,
  /// unless the hook takes sparse rows. The result is for remove_hook.
  template <std::invocable<Tensor> Hook>
  unsigned register_hook(Hook hook, bool takes_sparse_grads = false) const {
    return add_hook(
        [hook = std::move(hook)](const Tensor& grad) mutable -> Tensor {
          if constexpr (std::is_void_v<std::invoke_result_t<Hook&, Tensor>>) {
            hook(grad);
            return {};
          } else {
            return hook(grad);
          }
        },
        takes_sparse_grads);
  }
  void remove_hook(unsigned id) const;

  /// Gives a leaf another value, of any shape, dtype, device and layout, as all of its handles see.
  /// It keeps its hooks, its optimizer's state follows it, and its gradient becomes undefined.
  void set_data(const Tensor& value) const;

  /// The same elements, outside the graph.
  Tensor detach() const;

  // Copies and conversions: ops/convert.h. Each `to` returns this tensor if it is already as asked.
  Tensor clone() const;
  Tensor contiguous() const;
  Tensor to(DType dtype) const;
  Tensor to(Device device) const;
  Tensor to(DeviceType type) const { return to(Device(type)); }
  Tensor to(const char* device) const { return to(Device(device)); }
  Tensor to(Device device, DType dtype) const { return to(dtype).to(device); }
  Tensor to(const TensorOptions& options) const;
  Tensor to(const Tensor& other) const { return to(other.options()); }
  Tensor cpu() const { return to(kCPU); }
  Tensor cuda() const { return is_cuda() ? *this : to(kCUDA); }

  // New dense tensors of this dtype and device, unless the options say otherwise: ops/factories.h.
  Tensor new_tensor(const TensorData& data, const TensorOptions& options = {}) const;
  Tensor new_empty(IntArrayRef sizes, const TensorOptions& options = {}) const;
  Tensor new_zeros(IntArrayRef sizes, const TensorOptions& options = {}) const;
  Tensor new_ones(IntArrayRef sizes, const TensorOptions& options = {}) const;
  Tensor new_full(IntArrayRef sizes, Scalar value, const TensorOptions& options = {}) const;

  // Views: ops/views.h.
  Tensor view(IntArrayRef sizes) const;
  Tensor reshape(IntArrayRef sizes) const;
  Tensor flatten(int64_t start_dim = 0, int64_t end_dim = -1) const;
  Tensor squeeze() const;
  Tensor squeeze(int64_t dim) const;
  Tensor unsqueeze(int64_t dim) const;
  Tensor permute(IntArrayRef dims) const;
  Tensor transpose(int64_t dim0, int64_t dim1) const;
  Tensor t() const;
  Tensor expand(IntArrayRef sizes) const;
  Tensor expand_as(const Tensor& other) const { return expand(other.sizes()); }
  Tensor narrow(int64_t dim, int64_t start, int64_t length) const;
  Tensor slice(int64_t dim = 0, std::optional<int64_t> start = std::nullopt,
               std::optional<int64_t> end = std::nullopt, int64_t step = 1) const;
  Tensor select(int64_t dim, int64_t index) const;
  Tensor operator[](int64_t index) const { return select(0, index); }

  // Parts: ops/join.h and ops/matrix_parts.h.
  std::vector<Tensor> split_with_sizes(IntArrayRef sizes, int64_t dim = 0) const;
  std::vector<Tensor> split(int64_t size, int64_t dim = 0) const;
  std::vector<Tensor> chunk(int64_t chunks, int64_t dim = 0) const;
  std::vector<Tensor> unbind(int64_t dim = 0) const;
  Tensor tril(int64_t diagonal = 0) const;
  Tensor triu(int64_t diagonal = 0) const;
  Tensor diagonal(int64_t offset = 0, int64_t dim1 = 0, int64_t dim2 = 1) const;
  Tensor diag(int64_t offset = 0) const;

  // Indexing: ops/indexing.h.
  Tensor index_select(int64_t dim, const Tensor& index) const;
  Tensor index_add(int64_t dim, const Tensor& index, const Tensor& source) const;
  Tensor gather(int64_t dim, const Tensor& index) const;
  Tensor scatter(int64_t dim, const Tensor& index, const Tensor& source) const;
  Tensor scatter_add(int64_t dim, const Tensor& index, const Tensor& source) const;
  Tensor scatter_reduce(int64_t dim, const Tensor& index, const Tensor& source,
                        std::string_view reduce, bool include_self = true) const;
  Tensor nonzero() const;

  // Arithmetic: ops/arithmetic.h.
  Tensor add(const Operand& other, Scalar alpha = 1) const;
  Tensor sub(const Operand& other, Scalar alpha = 1) const;
  Tensor mul(const Operand& other) const;
  Tensor div(const Operand& other) const;
  Tensor pow(const Operand& exponent) const;
  Tensor maximum(const Tensor& other) const;
  Tensor minimum(const Tensor& other) const;

  // In place: ops/in_place.h.
  const Tensor& add_(const Operand& other, Scalar alpha = 1) const;
  const Tensor& sub_(const Operand& other, Scalar alpha = 1) const;
  const Tensor& mul_(const Operand& other) const;
  const Tensor& div_(const Operand& other) const;
  const Tensor& copy_(const Tensor& source) const;
  const Tensor& fill_(const Operand& value) const;
  const Tensor& zero_() const;
  const Tensor& uniform_(double low = 0, double high = 1) const;
  const Tensor& normal_(double mean = 0, double std = 1) const;

  // Comparisons: ops/compare.h.
  Tensor eq(const Operand& other) const;
  Tensor ne(const Operand& other) const;
  Tensor lt(const Operand& other) const;
  Tensor le(const Operand& other) const;
  Tensor gt(const Operand& other) const;
  Tensor ge(const Operand& other) const;
  Tensor masked_fill(const Tensor& mask, Scalar value) const;
  Tensor isnan() const;
  Tensor isinf() const;
  Tensor isfinite() const;
  bool equal(const Tensor& other) const;
  bool allclose(const Tensor& other, double rtol = 1e-5, double atol = 1e-8,
                bool equal_nan = false) const;

  // Functions of each element: ops/unary.h and ops/activations.h.
  Tensor neg() const;
  Tensor abs() const;
  Tensor sign() const;
  Tensor square() const;
  Tensor sqrt() const;
  Tensor rsqrt() const;
  Tensor exp() const;
  Tensor log() const;
  Tensor expm1() const;
  Tensor log1p() const;
  Tensor erf() const;
  Tensor reciprocal() const;
  Tensor floor() const;
  Tensor ceil() const;
  Tensor clamp(std::optional<Scalar> min, std::optional<Scalar> max = std::nullopt) const;
  Tensor clamp_min(Scalar min) const;
  Tensor clamp_max(Scalar max) const;
  Tensor sin() const;
  Tensor cos() const;
  Tensor relu() const;
  Tensor tanh() const;
  Tensor sigmoid() const;
  Tensor softmax(int64_t dim) const;
  Tensor log_softmax(int64_t dim) const;

  // Reductions: ops/reductions.h, ops/statistics.h and ops/ranking.h.
  Tensor sum(IntArrayRef dims = {}, bool keepdim = false) const;
  Tensor mean(IntArrayRef dims = {}, bool keepdim = false) const;
  Tensor amax(IntArrayRef dims = {}, bool keepdim = false) const;
  Tensor amin(IntArrayRef dims = {}, bool keepdim = false) const;
  Tensor any(IntArrayRef dims = {}, bool keepdim = false) const;
  Tensor all(IntArrayRef dims = {}, bool keepdim = false) const;
  Tensor prod(IntArrayRef dims = {}, bool keepdim = false) const;
  Tensor cumsum(int64_t dim) const;
  Tensor norm(double p = 2, IntArrayRef dims = {}, bool keepdim = false) const;
  Tensor var(IntArrayRef dims = {}, bool unbiased = true, bool keepdim = false) const;
  Tensor std(IntArrayRef dims = {}, bool unbiased = true, bool keepdim = false) const;
  Tensor logsumexp(IntArrayRef dims = {}, bool keepdim = false) const;
  template <std::same_as<bool> Flag>
  Tensor var(Flag unbiased) const {
    return var({}, unbiased);
  }
  template <std::same_as<bool> Flag>
  Tensor std(Flag unbiased) const {
    return std({}, unbiased);
  }
  Tensor max() const { return amax(); }
  Tensor min() const { return amin(); }
  Tensor argmax(std::optional<int64_t> dim = std::nullopt, bool keepdim = false) const;
  Tensor argmin(std::optional<int64_t> dim = std::nullopt, bool keepdim = false) const;
  std::tuple<Tensor, Tensor> topk(int64_t k, int64_t dim = -1, bool largest = true) const;
  std::tuple<Tensor, Tensor> max(int64_t dim, bool keepdim = false) const;
  std::tuple<Tensor, Tensor> min(int64_t dim, bool keepdim = false) const;
  std::tuple<Tensor, Tensor> sort(int64_t dim = -1, bool descending = false) const;
  Tensor argsort(int64_t dim = -1, bool descending = false) const;

  // Products: ops/matmul.h.
  Tensor matmul(const Tensor& other) const;
  Tensor mm(const Tensor& other) const;
  Tensor bmm(const Tensor& other) const;
  Tensor dot(const Tensor& other) const;

  // Sparse tensors: ops/sparse.h.
  int64_t nnz() const;
  int64_t sparse_dim() const;
  int64_t dense_dim() const { return dim() - sparse_dim(); }
  /// The stored values in the layout's own order, sharing their memory. Differentiable.
  Tensor values() const;
  /// This pattern and layout with other values, in O(1). Differentiable in the values.
  Tensor with_values(const Tensor& values) const;
  /// Copies of the indices, as Long, in the order of the values. Any layout has indices().
  Tensor indices() const;
  Tensor crow_indices() const;
  Tensor col_indices() const;
  Tensor ccol_indices() const;
  Tensor row_indices() const;
  /// Conversions. A dense tensor keeps what is not zero; that choice is a constant to the gradient.
  Tensor to_dense() const;
  Tensor to_sparse() const;
  Tensor to_sparse(int64_t sparse_dim) const;
  Tensor to_sparse_csr() const;
  Tensor to_sparse_csc() const;
  /// This tensor's elements at the entries of `mask`, in its layout.
  Tensor sparse_mask(const Tensor& mask) const;
  Tensor prune(double threshold = 0) const;

 private:
  unsigned add_hook(std::function<Tensor(const Tensor&)> hook, bool takes_sparse_grads) const;
};

/// An argument that may be a tensor or a C++ number. It borrows the tensor, so do not keep one.
class Operand {
 public:
  Operand(const Tensor& tensor) : tensor_(&tensor) {}
  Operand(Scalar number);
  template <Number T>
  Operand(T number) : Operand(Scalar(number)) {}
  Operand(const Operand&) = delete;
  Operand& operator=(const Operand&) = delete;
  ~Operand() = default;

  const Tensor& operator*() const { return *tensor_; }
  const Tensor* operator->() const { return tensor_; }

 private:
  Tensor number_;
  const Tensor* tensor_;
};

/// A leaf's gradient, which assignment replaces.
class MutableGrad : public Tensor {
 public:
  explicit MutableGrad(Tensor leaf) : Tensor(leaf.grad()), leaf_(std::move(leaf)) {}
  MutableGrad(const MutableGrad&) = delete;
  ~MutableGrad() = default;

  /// The gradient must have the leaf's shape, dtype and device. It is copied, and a sparse leaf
  /// keeps its own entries.
  MutableGrad& operator=(const Tensor& grad);
  MutableGrad& operator=(const MutableGrad& grad) { return *this = Tensor(grad); }
  void reset() { *this = Tensor(); }

 private:
  Tensor leaf_;
};

/// Prints the elements, then whatever differs from a dense Float tensor on the CPU.
std::ostream& operator<<(std::ostream& out, const Tensor& tensor);

}  // namespace lacuna
