#pragma once

/// \file
/// The Tensor class.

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

namespace indexing {
class TensorIndex;
}  // namespace indexing

/// A list of subscripts, usually written in braces; see subscripts.h.
using Subscripts = std::vector<indexing::TensorIndex>;

/// A dense or sparse array that can record how it was computed. It is a handle, one pointer wide:
/// copies of it refer to the same tensor.
///
/// Most methods call the free function of the same name with this tensor as the first argument, and
/// that function has the full description.
class Tensor : public engine::Variable {
 public:
  /// Makes an undefined tensor.
  Tensor() = default;
  /// \cond INTERNAL
  Tensor(const Variable& variable) : Variable(variable) {}
  Tensor(Variable&& variable) : Variable(std::move(variable)) {}
  using Variable::Variable;
  /// \endcond

  /// Makes another handle to the same tensor. Use clone() to copy the elements.
  Tensor(const Tensor&) = default;
  /// Takes over another handle, which becomes undefined.
  Tensor(Tensor&&) = default;
  /// Makes this handle refer to another tensor. No elements are written.
  Tensor& operator=(const Tensor&) & = default;
  /// Makes this handle take over another one. No elements are written.
  Tensor& operator=(Tensor&&) & = default;
  /// Releases this handle.
  ~Tensor() = default;

  /// Writes to the elements of a temporary view, as in `x[0] = 1`. Throws if the temporary is a
  /// copy, since the write would be lost.
  const Tensor& operator=(const Operand& source) &&;  // NOLINT(misc-unconventional-assign-operator)

  /// \name Properties
  ///@{

  /// Returns the number of dimensions.
  int64_t dim() const { return std::ssize(sizes()); }
  /// Returns the length of a dimension. A negative `dim` counts from the end.
  int64_t size(int64_t dim) const;
  /// Returns the number of elements, including those that a sparse tensor does not store.
  int64_t numel() const { return product(sizes()); }
  /// Returns the stride of each dimension of a dense tensor, in elements.
  IntArrayRef strides() const;
  /// Returns the stride of one dimension of a dense tensor, in elements.
  int64_t stride(int64_t dim) const;
  /// Whether a dense tensor's elements lie in row-major order without gaps.
  bool is_contiguous() const;
  /// Returns the block of memory that a dense tensor views.
  const Ref<Storage>& storage() const;
  /// Returns the position of a dense tensor's first element in its storage, in elements.
  int64_t storage_offset() const;
  /// Returns the dtype, under libtorch's name for it.
  DType scalar_type() const { return dtype(); }
  /// Returns the size of one element in bytes.
  int64_t element_size() const { return lacuna::element_size(dtype()); }
  /// Whether the dtype is Half, BFloat16, Float or Double.
  bool is_floating_point() const { return lacuna::is_floating_point(dtype()); }
  /// Whether the dtype can hold negative numbers.
  bool is_signed() const { return lacuna::is_signed(dtype()); }
  /// Whether the tensor is on the CPU.
  bool is_cpu() const { return device().is_cpu(); }
  /// Whether the tensor is on a CUDA device.
  bool is_cuda() const { return device().is_cuda(); }
  /// Whether the tensor is on the meta device, and so has no data.
  bool is_meta() const { return device().is_meta(); }
  /// Returns options with this tensor's dtype and device.
  TensorOptions options() const { return lacuna::dtype(dtype()).device(device()); }

  /// Returns the value of a tensor that has exactly one element.
  Scalar item() const;
  /// Returns the value of a tensor that has exactly one element, as a `T`. Throws if it does not
  /// fit.
  template <Number T>
  T item() const {
    const Scalar number = item();
    if (!number.fits<T>()) fail("item", number, " does not fit in the C++ type that was asked for");
    return number.to<T>();
  }

  /// Returns the address of a dense tensor's first element, in its device's memory. Lacuna cannot
  /// detect writes through it, so do not change a value that backward still needs. Nor can it
  /// detect reads, so from now on an optimizer defers no update to this memory.
  void* data_ptr() const;
  /// Returns the address of a dense tensor's first element as a `T*`. Throws unless `T` matches the
  /// dtype.
  template <Number T>
  T* data_ptr() const {
    if (dtype() != kDTypeOf<T>) fail("data_ptr", "the tensor is ", dtype(), ", not ", kDTypeOf<T>);
    return static_cast<T*>(data_ptr());
  }
  ///@}

  /// \name Gradients
  ///@{

  /// Sets whether backward passes compute a gradient for this leaf, and returns it.
  const Tensor& requires_grad_(bool requires_grad = true) const;
  /// Another name for requires_grad_().
  const Tensor& set_requires_grad(bool requires_grad) const {
    return requires_grad_(requires_grad);
  }
  /// Returns the gradient that backward passes have accumulated for this leaf, or an undefined
  /// tensor if there is none. The gradient of a sparse leaf has its pattern and layout. That of a
  /// dense leaf may be row-sparse: a COO tensor of only some rows.
  Tensor grad() const;
  /// Returns the gradient as an object that can be assigned to or reset.
  MutableGrad mutable_grad() const;
  /// Adds the gradient of this tensor to the grad() of each leaf that it depends on; see
  /// autograd::backward().
  void backward(const Tensor& gradient = {}, std::optional<bool> retain_graph = std::nullopt,
                bool create_graph = false) const;
  /// Makes the result of a recorded operation keep its grad(), as a leaf does.
  void retain_grad() const;

  /// Registers a function that each backward pass calls with this tensor's complete gradient. The
  /// hook may change the gradient in place, or return a replacement. A dense tensor's hook gets a
  /// dense gradient, unless `takes_sparse_grads` allows a row-sparse one. Returns an id for
  /// remove_hook().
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
  /// Removes the hook for which register_hook() returned `id`.
  void remove_hook(unsigned id) const;

  /// Replaces a leaf's value with one of any shape, dtype, device and layout. All handles to the
  /// leaf see the change. It keeps its hooks, its optimizer's state follows it, and its gradient
  /// becomes undefined.
  void set_data(const Tensor& value) const;

  /// Returns a tensor that shares this one's memory but is not part of the graph.
  Tensor detach() const;
  ///@}

  /// \name Copies and conversions
  ///@{

  /// Copies the tensor; see lacuna::clone().
  Tensor clone() const;
  /// Returns this tensor if its stored values are contiguous, or else a contiguous copy.
  Tensor contiguous() const;
  /// Converts the elements to a dtype. Like every overload of `to`, it is differentiable, and
  /// returns this tensor itself if nothing needs to change.
  Tensor to(DType dtype) const;
  /// Copies the tensor to a device, unless it is there already.
  Tensor to(Device device) const;
  /// Copies the tensor to the current device of a type, unless it is there already.
  Tensor to(DeviceType type) const { return to(Device(type)); }
  /// Copies the tensor to the device with the given name, unless it is there already.
  Tensor to(const char* device) const { return to(Device(device)); }
  /// Converts the tensor to a device and a dtype.
  Tensor to(Device device, DType dtype) const { return to(dtype).to(device); }
  /// Converts the tensor to whichever of a device and a dtype the options set. Throws if they set
  /// `requires_grad`.
  Tensor to(const TensorOptions& options) const;
  /// Converts the tensor to the device and dtype of another.
  Tensor to(const Tensor& other) const { return to(other.options()); }
  /// Another name for to() with a tensor.
  Tensor type_as(const Tensor& other) const { return to(other); }
  /// Copies the tensor to the CPU, unless it is there already.
  Tensor cpu() const { return to(kCPU); }
  /// Copies the tensor to the current CUDA device, unless it is on a CUDA device already.
  Tensor cuda() const { return is_cuda() ? *this : to(kCUDA); }
  ///@}

  /// \name New tensors
  ///@{

  /// Makes a dense tensor from C++ numbers, by default with this tensor's dtype and device.
  Tensor new_tensor(const TensorData& data, const TensorOptions& options = {}) const;
  /// Makes an uninitialised dense tensor, by default with this tensor's dtype and device.
  Tensor new_empty(IntArrayRef sizes, const TensorOptions& options = {}) const;
  /// Makes a dense tensor of zeros, by default with this tensor's dtype and device.
  Tensor new_zeros(IntArrayRef sizes, const TensorOptions& options = {}) const;
  /// Makes a dense tensor of ones, by default with this tensor's dtype and device.
  Tensor new_ones(IntArrayRef sizes, const TensorOptions& options = {}) const;
  /// Makes a dense tensor filled with `value`, by default with this tensor's dtype and device.
  Tensor new_full(IntArrayRef sizes, Scalar value, const TensorOptions& options = {}) const;
  ///@}

  /// \name Views
  ///@{

  /// Views a dense tensor in another shape, and throws where reshape() would copy. One size may be
  /// -1.
  Tensor view(IntArrayRef sizes) const;
  /// Gives the elements another shape; see lacuna::reshape().
  Tensor reshape(IntArrayRef sizes) const;
  /// Views a dense tensor in the shape of another.
  Tensor view_as(const Tensor& other) const { return view(other.sizes()); }
  /// Gives the elements the shape of another tensor.
  Tensor reshape_as(const Tensor& other) const { return reshape(other.sizes()); }
  /// Merges a range of dimensions into one; see lacuna::flatten().
  Tensor flatten(int64_t start_dim = 0, int64_t end_dim = -1) const;
  /// Removes all dimensions of size 1; see lacuna::squeeze().
  Tensor squeeze() const;
  /// Removes a dimension if its size is 1; see lacuna::squeeze().
  Tensor squeeze(int64_t dim) const;
  /// Inserts a dimension of size 1; see lacuna::unsqueeze().
  Tensor unsqueeze(int64_t dim) const;
  /// Reorders the dimensions; see lacuna::permute().
  Tensor permute(IntArrayRef dims) const;
  /// Swaps two dimensions; see lacuna::transpose().
  Tensor transpose(int64_t dim0, int64_t dim1) const;
  /// Transposes a matrix; see lacuna::t().
  Tensor t() const;
  /// Broadcasts the tensor to a shape; see lacuna::broadcast_to().
  Tensor expand(IntArrayRef sizes) const;
  /// Broadcasts the tensor to the shape of another.
  Tensor expand_as(const Tensor& other) const { return expand(other.sizes()); }
  /// Takes `length` consecutive slices along a dimension; see lacuna::narrow().
  Tensor narrow(int64_t dim, int64_t start, int64_t length) const;
  /// Takes a range of slices along a dimension; see lacuna::slice().
  Tensor slice(int64_t dim = 0, std::optional<int64_t> start = std::nullopt,
               std::optional<int64_t> end = std::nullopt, int64_t step = 1) const;
  /// Takes one slice along a dimension; see lacuna::select().
  Tensor select(int64_t dim, int64_t index) const;
  /// Takes one slice along the first dimension; see lacuna::select().
  Tensor operator[](int64_t index) const { return select(0, index); }
  /// Splits a dimension into several; see lacuna::unflatten().
  Tensor unflatten(int64_t dim, IntArrayRef sizes) const;
  /// Moves a dimension to another position; see lacuna::movedim().
  Tensor movedim(int64_t source, int64_t destination) const;
  ///@}

  /// \name Splits, triangles and diagonals
  ///@{

  /// Splits the tensor into parts of the given sizes; see lacuna::split_with_sizes().
  std::vector<Tensor> split_with_sizes(IntArrayRef sizes, int64_t dim = 0) const;
  /// Splits the tensor into parts of one size; see lacuna::split().
  std::vector<Tensor> split(int64_t size, int64_t dim = 0) const;
  /// Splits the tensor into at most `chunks` parts; see lacuna::chunk().
  std::vector<Tensor> chunk(int64_t chunks, int64_t dim = 0) const;
  /// Returns every slice along a dimension; see lacuna::unbind().
  std::vector<Tensor> unbind(int64_t dim = 0) const;
  /// Keeps the lower triangle; see lacuna::tril().
  Tensor tril(int64_t diagonal = 0) const;
  /// Keeps the upper triangle; see lacuna::triu().
  Tensor triu(int64_t diagonal = 0) const;
  /// Takes a diagonal of two dimensions; see lacuna::diagonal().
  Tensor diagonal(int64_t offset = 0, int64_t dim1 = 0, int64_t dim2 = 1) const;
  /// Copies a matrix's diagonal, or makes a diagonal matrix from a vector; see lacuna::diag().
  Tensor diag(int64_t offset = 0) const;
  ///@}

  /// \name Rearranged copies
  ///@{

  /// Moves the elements round; see lacuna::roll().
  Tensor roll(IntArrayRef shifts, IntArrayRef dims = {}) const;
  /// Reverses the order of the elements; see lacuna::flip().
  Tensor flip(IntArrayRef dims) const;
  /// Joins copies of the tensor; see lacuna::repeat().
  Tensor repeat(IntArrayRef repeats) const;
  /// Joins copies of the tensor along its last dimensions; see lacuna::tile().
  Tensor tile(IntArrayRef repeats) const;
  /// Repeats each slice in place; see lacuna::repeat_interleave().
  Tensor repeat_interleave(const Operand& repeats, std::optional<int64_t> dim = std::nullopt) const;
  ///@}

  /// \name Indexing
  ///@{

  /// Takes the slices at the given indices; see lacuna::index_select().
  Tensor index_select(int64_t dim, const Tensor& index) const;
  /// Returns a copy with slices added at the given indices; see lacuna::index_add().
  Tensor index_add(int64_t dim, const Tensor& index, const Tensor& source) const;
  /// Takes the elements at the given indices; see lacuna::gather().
  Tensor gather(int64_t dim, const Tensor& index) const;
  /// Returns a copy with elements replaced at the given indices; see lacuna::scatter().
  Tensor scatter(int64_t dim, const Tensor& index, const Operand& source) const;
  /// Returns a copy with elements added at the given indices; see lacuna::scatter_add().
  Tensor scatter_add(int64_t dim, const Tensor& index, const Tensor& source) const;
  /// Returns a copy with elements reduced into the given indices; see lacuna::scatter_reduce().
  Tensor scatter_reduce(int64_t dim, const Tensor& index, const Tensor& source,
                        std::string_view reduce, bool include_self = true) const;
  /// Returns the indices of the elements that are not zero; see lacuna::nonzero().
  Tensor nonzero() const;
  /// Takes the part that the subscripts select; see lacuna::index().
  Tensor index(const Subscripts& subscripts) const;
  /// Returns a copy with the selected part replaced; see lacuna::index_put().
  Tensor index_put(const Subscripts& subscripts, const Operand& values,
                   bool accumulate = false) const;
  /// Returns a copy with slices replaced at the given indices; see lacuna::index_copy().
  Tensor index_copy(int64_t dim, const Tensor& index, const Tensor& source) const;
  /// Returns a copy with slices filled at the given indices; see lacuna::index_fill().
  Tensor index_fill(int64_t dim, const Tensor& index, const Operand& value) const;
  /// Takes the elements at which a mask is true; see lacuna::masked_select().
  Tensor masked_select(const Tensor& mask) const;
  /// Takes the elements at indices that broadcast; see lacuna::take_along_dim().
  Tensor take_along_dim(const Tensor& indices, std::optional<int64_t> dim = std::nullopt) const;
  ///@}

  /// \name Indexed writes
  /// These follow the rules in in_place.h. All but scatter_reduce_() cost only the part that they
  /// write, unless they are recorded or the tensor is sparse.
  ///@{

  /// Overwrites or adds to the part that the subscripts select; see lacuna::index_put().
  const Tensor& index_put_(const Subscripts& subscripts, const Operand& values,
                           bool accumulate = false) const;
  /// Adds slices at the given indices; see lacuna::index_add().
  const Tensor& index_add_(int64_t dim, const Tensor& index, const Tensor& source) const;
  /// Overwrites the slices at the given indices; see lacuna::index_copy().
  const Tensor& index_copy_(int64_t dim, const Tensor& index, const Tensor& source) const;
  /// Fills the slices at the given indices; see lacuna::index_fill().
  const Tensor& index_fill_(int64_t dim, const Tensor& index, const Operand& value) const;
  /// Overwrites the elements at the given indices; see lacuna::scatter().
  const Tensor& scatter_(int64_t dim, const Tensor& index, const Operand& source) const;
  /// Adds to the elements at the given indices; see lacuna::scatter_add().
  const Tensor& scatter_add_(int64_t dim, const Tensor& index, const Tensor& source) const;
  /// Reduces elements into the given indices; see lacuna::scatter_reduce().
  const Tensor& scatter_reduce_(int64_t dim, const Tensor& index, const Tensor& source,
                                std::string_view reduce, bool include_self = true) const;
  ///@}

  /// \name Arithmetic
  ///@{

  /// Adds `alpha` times `other`; see lacuna::add().
  Tensor add(const Operand& other, Scalar alpha = 1) const;
  /// Subtracts `alpha` times `other`; see lacuna::sub().
  Tensor sub(const Operand& other, Scalar alpha = 1) const;
  /// Multiplies element by element; see lacuna::mul().
  Tensor mul(const Operand& other) const;
  /// Divides element by element; see lacuna::div().
  Tensor div(const Operand& other) const;
  /// Raises each element to a power; see lacuna::pow().
  Tensor pow(const Operand& exponent) const;
  /// Takes the larger of each pair of elements; see lacuna::maximum().
  Tensor maximum(const Tensor& other) const;
  /// Takes the smaller of each pair of elements; see lacuna::minimum().
  Tensor minimum(const Tensor& other) const;
  /// Keeps the bits that are set in both; see lacuna::bitwise_and().
  Tensor bitwise_and(const Operand& other) const;
  /// Keeps the bits that are set in either; see lacuna::bitwise_or().
  Tensor bitwise_or(const Operand& other) const;
  /// Keeps the bits that are set in exactly one; see lacuna::bitwise_xor().
  Tensor bitwise_xor(const Operand& other) const;
  /// Shifts the bits left; see lacuna::bitwise_left_shift().
  Tensor bitwise_left_shift(const Operand& other) const;
  /// Shifts the bits right; see lacuna::bitwise_right_shift().
  Tensor bitwise_right_shift(const Operand& other) const;
  /// Flips every bit; see lacuna::bitwise_not().
  Tensor bitwise_not() const;
  /// Computes the remainder that has the sign of `other`; see lacuna::remainder().
  Tensor remainder(const Operand& other) const;
  /// Computes the remainder that has this tensor's sign; see lacuna::fmod().
  Tensor fmod(const Operand& other) const;
  /// Divides and rounds down; see lacuna::floor_divide().
  Tensor floor_divide(const Operand& other) const;
  /// Divides and rounds to a whole number; see lacuna::div().
  Tensor div(const Operand& other, std::string_view rounding_mode) const;
  /// Computes the logarithm of the sum of two exponentials; see lacuna::logaddexp().
  Tensor logaddexp(const Tensor& other) const;
  /// Interpolates linearly toward `end`; see lacuna::lerp().
  Tensor lerp(const Tensor& end, const Operand& weight) const;
  /// Computes the angle of each point (other, this); see lacuna::atan2().
  Tensor atan2(const Tensor& other) const;
  ///@}

  /// \name In-place operations
  ///@{

  /// Adds `alpha` times `other` in place, by the rules in in_place.h.
  const Tensor& add_(const Operand& other, Scalar alpha = 1) const;
  /// Subtracts `alpha` times `other` in place, by the rules in in_place.h.
  const Tensor& sub_(const Operand& other, Scalar alpha = 1) const;
  /// Multiplies by `other` in place, by the rules in in_place.h.
  const Tensor& mul_(const Operand& other) const;
  /// Divides by `other` in place, by the rules in in_place.h.
  const Tensor& div_(const Operand& other) const;
  /// Limits each element to a range in place; see lacuna::clamp().
  const Tensor& clamp_(std::optional<Scalar> min, std::optional<Scalar> max = std::nullopt) const;
  /// Writes `value` where the mask is true; see lacuna::masked_fill().
  const Tensor& masked_fill_(const Tensor& mask, Scalar value) const;
  /// Overwrites the elements with those of `source`, which is broadcast to this tensor's shape and
  /// converted to its dtype, device and layout.
  const Tensor& copy_(const Tensor& source) const;
  /// Sets every element to a number, or to the value of a tensor without dimensions. A sparse
  /// tensor accepts only the number 0.
  const Tensor& fill_(const Operand& value) const;
  /// Sets every element to zero. A sparse tensor keeps its pattern.
  const Tensor& zero_() const;
  /// Overwrites the stored values with random numbers that are uniform between `low` and `high`.
  const Tensor& uniform_(double low = 0, double high = 1) const;
  /// Overwrites the stored values with normally distributed random numbers.
  const Tensor& normal_(double mean = 0, double std = 1) const;
  ///@}

  /// \name Comparisons
  ///@{

  /// Tests each element for being equal to `other`; see lacuna::eq().
  Tensor eq(const Operand& other) const;
  /// Tests each element for being different from `other`; see lacuna::ne().
  Tensor ne(const Operand& other) const;
  /// Tests each element for being less than `other`; see lacuna::lt().
  Tensor lt(const Operand& other) const;
  /// Tests each element for being at most `other`; see lacuna::le().
  Tensor le(const Operand& other) const;
  /// Tests each element for being greater than `other`; see lacuna::gt().
  Tensor gt(const Operand& other) const;
  /// Tests each element for being at least `other`; see lacuna::ge().
  Tensor ge(const Operand& other) const;
  /// Returns a copy with `value` where the mask is true; see lacuna::masked_fill().
  Tensor masked_fill(const Tensor& mask, Scalar value) const;
  /// Tests each element for being NaN; see lacuna::isnan().
  Tensor isnan() const;
  /// Tests each element for being infinite; see lacuna::isinf().
  Tensor isinf() const;
  /// Tests each element for being finite; see lacuna::isfinite().
  Tensor isfinite() const;
  /// Whether both tensors have the same shape and elements; see lacuna::equal().
  bool equal(const Tensor& other) const;
  /// Whether all elements are close to those of `other`; see lacuna::allclose().
  bool allclose(const Tensor& other, double rtol = 1e-5, double atol = 1e-8,
                bool equal_nan = false) const;
  /// Tests where neither element is zero; see lacuna::logical_and().
  Tensor logical_and(const Tensor& other) const;
  /// Tests where either element is not zero; see lacuna::logical_or().
  Tensor logical_or(const Tensor& other) const;
  /// Tests where exactly one element is not zero; see lacuna::logical_xor().
  Tensor logical_xor(const Tensor& other) const;
  /// Tests each element for being zero; see lacuna::logical_not().
  Tensor logical_not() const;
  ///@}

  /// \name Functions of each element
  ///@{

  /// Negates each element; see lacuna::neg().
  Tensor neg() const;
  /// Computes the absolute value of each element; see lacuna::abs().
  Tensor abs() const;
  /// Computes the sign of each element; see lacuna::sign().
  Tensor sign() const;
  /// Squares each element; see lacuna::square().
  Tensor square() const;
  /// Computes the square root of each element; see lacuna::sqrt().
  Tensor sqrt() const;
  /// Computes the reciprocal square root of each element; see lacuna::rsqrt().
  Tensor rsqrt() const;
  /// Computes the exponential of each element; see lacuna::exp().
  Tensor exp() const;
  /// Computes the natural logarithm of each element; see lacuna::log().
  Tensor log() const;
  /// Computes exp(x) - 1 for each element; see lacuna::expm1().
  Tensor expm1() const;
  /// Computes log(1 + x) for each element; see lacuna::log1p().
  Tensor log1p() const;
  /// Computes the error function of each element; see lacuna::erf().
  Tensor erf() const;
  /// Computes 1 / x for each element; see lacuna::reciprocal().
  Tensor reciprocal() const;
  /// Rounds each element down; see lacuna::floor().
  Tensor floor() const;
  /// Rounds each element up; see lacuna::ceil().
  Tensor ceil() const;
  /// Limits each element to a range; see lacuna::clamp().
  Tensor clamp(std::optional<Scalar> min, std::optional<Scalar> max = std::nullopt) const;
  /// Limits each element from below; see lacuna::clamp_min().
  Tensor clamp_min(Scalar min) const;
  /// Limits each element from above; see lacuna::clamp_max().
  Tensor clamp_max(Scalar max) const;
  /// Computes the sine of each element; see lacuna::sin().
  Tensor sin() const;
  /// Computes the cosine of each element; see lacuna::cos().
  Tensor cos() const;
  /// Replaces negative elements with zero; see lacuna::relu().
  Tensor relu() const;
  /// Computes the hyperbolic tangent of each element; see lacuna::tanh().
  Tensor tanh() const;
  /// Computes the logistic function of each element; see lacuna::sigmoid().
  Tensor sigmoid() const;
  /// Computes the softmax along a dimension; see lacuna::softmax().
  Tensor softmax(int64_t dim) const;
  /// Computes the logarithm of the softmax along a dimension; see lacuna::log_softmax().
  Tensor log_softmax(int64_t dim) const;
  /// Rounds each element to the nearest; see lacuna::round().
  Tensor round(int64_t decimals = 0) const;
  /// Rounds each element toward zero; see lacuna::trunc().
  Tensor trunc() const;
  /// Takes the fractional part of each element; see lacuna::frac().
  Tensor frac() const;
  /// Computes the logarithm to base 2 of each element; see lacuna::log2().
  Tensor log2() const;
  /// Replaces NaN and infinities by numbers; see lacuna::nan_to_num().
  Tensor nan_to_num(std::optional<double> nan = std::nullopt,
                    std::optional<double> posinf = std::nullopt,
                    std::optional<double> neginf = std::nullopt) const;
  /// Computes the tangent of each element; see lacuna::tan().
  Tensor tan() const;
  /// Computes the arc sine of each element; see lacuna::asin().
  Tensor asin() const;
  /// Computes the arc cosine of each element; see lacuna::acos().
  Tensor acos() const;
  /// Computes the arc tangent of each element; see lacuna::atan().
  Tensor atan() const;
  /// Computes the hyperbolic sine of each element; see lacuna::sinh().
  Tensor sinh() const;
  /// Computes the hyperbolic cosine of each element; see lacuna::cosh().
  Tensor cosh() const;
  /// Computes the inverse hyperbolic sine of each element; see lacuna::asinh().
  Tensor asinh() const;
  /// Computes the inverse hyperbolic cosine of each element; see lacuna::acosh().
  Tensor acosh() const;
  /// Computes the inverse hyperbolic tangent of each element; see lacuna::atanh().
  Tensor atanh() const;
  ///@}

  /// \name Reductions
  ///@{

  /// Sums the elements; see lacuna::sum().
  Tensor sum(IntArrayRef dims = {}, bool keepdim = false) const;
  /// Computes the mean of the elements; see lacuna::mean().
  Tensor mean(IntArrayRef dims = {}, bool keepdim = false) const;
  /// Computes the maximum of the elements; see lacuna::amax().
  Tensor amax(IntArrayRef dims = {}, bool keepdim = false) const;
  /// Computes the minimum of the elements; see lacuna::amin().
  Tensor amin(IntArrayRef dims = {}, bool keepdim = false) const;
  /// Tests whether any element is not zero; see lacuna::any().
  Tensor any(IntArrayRef dims = {}, bool keepdim = false) const;
  /// Tests whether no element is zero; see lacuna::all().
  Tensor all(IntArrayRef dims = {}, bool keepdim = false) const;
  /// Multiplies the elements together; see lacuna::prod().
  Tensor prod(IntArrayRef dims = {}, bool keepdim = false) const;
  /// Computes the cumulative sums along a dimension; see lacuna::cumsum().
  Tensor cumsum(int64_t dim) const;
  /// Computes the p-norm of the elements; see lacuna::norm().
  Tensor norm(double p = 2, IntArrayRef dims = {}, bool keepdim = false) const;
  /// Computes the variance of the elements; see lacuna::var().
  Tensor var(IntArrayRef dims = {}, bool unbiased = true, bool keepdim = false) const;
  /// Computes the standard deviation of the elements; see lacuna::std().
  Tensor std(IntArrayRef dims = {}, bool unbiased = true, bool keepdim = false) const;
  /// Computes the logarithm of the sum of exponentials; see lacuna::logsumexp().
  Tensor logsumexp(IntArrayRef dims = {}, bool keepdim = false) const;
  /// Computes the variance of all elements, taking a lone bool as `unbiased`.
  template <std::same_as<bool> Flag>
  Tensor var(Flag unbiased) const {
    return var({}, unbiased);
  }
  /// Computes the standard deviation of all elements, taking a lone bool as `unbiased`.
  template <std::same_as<bool> Flag>
  Tensor std(Flag unbiased) const {
    return std({}, unbiased);
  }
  /// Computes the maximum of all elements; see lacuna::amax().
  Tensor max() const { return amax(); }
  /// Computes the minimum of all elements; see lacuna::amin().
  Tensor min() const { return amin(); }
  /// Returns the index of the largest element; see lacuna::argmax().
  Tensor argmax(std::optional<int64_t> dim = std::nullopt, bool keepdim = false) const;
  /// Returns the index of the smallest element; see lacuna::argmin().
  Tensor argmin(std::optional<int64_t> dim = std::nullopt, bool keepdim = false) const;
  /// Returns the `k` largest or smallest elements and their indices; see lacuna::topk().
  std::tuple<Tensor, Tensor> topk(int64_t k, int64_t dim = -1, bool largest = true) const;
  /// Returns the largest elements along a dimension and their indices; see lacuna::max().
  std::tuple<Tensor, Tensor> max(int64_t dim, bool keepdim = false) const;
  /// Returns the smallest elements along a dimension and their indices; see lacuna::min().
  std::tuple<Tensor, Tensor> min(int64_t dim, bool keepdim = false) const;
  /// Returns the sorted elements and their indices; see lacuna::sort().
  std::tuple<Tensor, Tensor> sort(int64_t dim = -1, bool descending = false) const;
  /// Returns the indices that sort the elements; see lacuna::argsort().
  Tensor argsort(int64_t dim = -1, bool descending = false) const;
  /// Counts the elements that are not zero; see lacuna::count_nonzero().
  Tensor count_nonzero(IntArrayRef dims = {}) const;
  /// Computes the cumulative products along a dimension; see lacuna::cumprod().
  Tensor cumprod(int64_t dim) const;
  /// Returns the `k`-th smallest elements along a dimension and their indices; see
  /// lacuna::kthvalue().
  std::tuple<Tensor, Tensor> kthvalue(int64_t k, int64_t dim = -1, bool keepdim = false) const;
  /// Returns the medians along a dimension and their indices; see lacuna::median().
  std::tuple<Tensor, Tensor> median(int64_t dim, bool keepdim = false) const;
  /// Returns the median of all elements; see lacuna::median().
  Tensor median() const;
  /// Counts how often each number occurs; see lacuna::bincount().
  Tensor bincount(const Tensor& weights = {}, int64_t minlength = 0) const;
  ///@}

  /// \name Products
  ///@{

  /// Computes the matrix product with `other`; see lacuna::matmul().
  Tensor matmul(const Tensor& other) const;
  /// Multiplies two matrices; see lacuna::mm().
  Tensor mm(const Tensor& other) const;
  /// Multiplies two batches of matrices; see lacuna::bmm().
  Tensor bmm(const Tensor& other) const;
  /// Computes the inner product of two vectors; see lacuna::dot().
  Tensor dot(const Tensor& other) const;
  /// Adds a matrix product to this tensor; see lacuna::addmm().
  Tensor addmm(const Tensor& a, const Tensor& b, Scalar beta = 1, Scalar alpha = 1) const;
  /// Multiplies this matrix by a vector; see lacuna::mv().
  Tensor mv(const Tensor& vector) const;
  /// Computes the outer product of two vectors; see lacuna::outer().
  Tensor outer(const Tensor& other) const;
  /// Computes the Kronecker product; see lacuna::kron().
  Tensor kron(const Tensor& other) const;
  ///@}

  /// \name Sparse tensors
  ///@{

  /// Returns the number of entries that a sparse tensor stores, including stored zeros.
  int64_t nnz() const;
  /// Returns the number of leading dimensions that are sparse, which is 0 for a dense tensor.
  int64_t sparse_dim() const;
  /// Returns the number of trailing dimensions that are dense.
  int64_t dense_dim() const { return dim() - sparse_dim(); }
  /// Returns a differentiable view of a sparse tensor's stored values, in its layout's order.
  Tensor values() const;
  /// Makes a sparse tensor with this one's pattern and layout and the given values, in O(1) time.
  /// It is differentiable in the values.
  Tensor with_values(const Tensor& values) const;
  /// Copies the coordinates of a sparse tensor of any layout, as Long of shape [sparse dimensions,
  /// entries]. They are in the order of values().
  Tensor indices() const;
  /// Copies the row offsets of a CSR tensor, as Long.
  Tensor crow_indices() const;
  /// Copies the column of each entry of a CSR tensor, as Long.
  Tensor col_indices() const;
  /// Copies the column offsets of a CSC tensor, as Long.
  Tensor ccol_indices() const;
  /// Copies the row of each entry of a CSC tensor, as Long.
  Tensor row_indices() const;
  /// Converts a sparse tensor to a dense one, and returns a dense one as it is.
  Tensor to_dense() const;
  /// Converts the tensor to COO. A dense tensor keeps its elements that are not zero, and only
  /// those get a gradient.
  Tensor to_sparse() const;
  /// Converts the tensor to COO with the given number of sparse dimensions. A dense tensor keeps
  /// each slice that is not all zero.
  Tensor to_sparse(int64_t sparse_dim) const;
  /// Converts the tensor to CSR. A dense tensor keeps its elements that are not zero, and only
  /// those get a gradient.
  Tensor to_sparse_csr() const;
  /// Converts the tensor to CSC. A dense tensor keeps its elements that are not zero, and only
  /// those get a gradient.
  Tensor to_sparse_csc() const;
  /// Takes this tensor's elements at the stored entries of `mask`, as a sparse tensor with the
  /// mask's pattern and layout.
  Tensor sparse_mask(const Tensor& mask) const;
  /// Drops the stored entries of small magnitude; see lacuna::prune().
  Tensor prune(double threshold = 0) const;
  ///@}

 private:
  unsigned add_hook(std::function<Tensor(const Tensor&)> hook, bool takes_sparse_grads) const;
};

/// An argument that may be a tensor or a C++ number. It only refers to the tensor, so do not keep
/// one.
class Operand {
 public:
  /// Refers to a tensor.
  Operand(const Tensor& tensor) : tensor_(&tensor) {}
  /// Holds a Scalar.
  Operand(Scalar number);
  /// Holds a C++ number.
  template <Number T>
  Operand(T number) : Operand(Scalar(number)) {}
  /// \cond INTERNAL
  Operand(const Operand&) = delete;
  Operand& operator=(const Operand&) = delete;
  ~Operand() = default;

  const Tensor& operator*() const { return *tensor_; }
  const Tensor* operator->() const { return tensor_; }
  /// \endcond

 private:
  Tensor number_;
  const Tensor* tensor_;
};

/// A leaf's gradient that can be replaced by assignment, as Tensor::mutable_grad() returns it.
class MutableGrad : public Tensor {
 public:
  /// Refers to the gradient of `leaf`.
  explicit MutableGrad(Tensor leaf) : Tensor(leaf.grad()), leaf_(std::move(leaf)) {}
  /// \cond INTERNAL
  MutableGrad(const MutableGrad&) = delete;
  ~MutableGrad() = default;
  /// \endcond

  /// Replaces the leaf's gradient with a copy of `grad`, which must have the leaf's shape, dtype
  /// and device. For a sparse leaf, only the elements in its pattern are kept.
  MutableGrad& operator=(const Tensor& grad);
  /// Replaces the leaf's gradient with a copy of another leaf's.
  MutableGrad& operator=(const MutableGrad& grad) { return *this = Tensor(grad); }
  /// Makes the leaf's gradient undefined.
  void reset() { *this = Tensor(); }

 private:
  Tensor leaf_;
};

/// Prints a tensor's elements, followed by the properties in which it differs from a dense Float
/// tensor on the CPU.
std::ostream& operator<<(std::ostream& out, const Tensor& tensor);

}  // namespace lacuna
