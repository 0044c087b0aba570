#include "lacuna/autograd/ops/join.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "lacuna/autograd/internal/cat_node.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/internal/sparse_structure.h"
#include "lacuna/engine/linear_nodes.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna {
namespace {

// One node for all parts, so that their gradients are joined once instead of each being padded.
class SplitNode final : public engine::Node {
 public:
  SplitNode(const Tensor& whole, int64_t dim) : dim_(dim) { add_input(edge_of(whole)); }

  std::string_view name() const override { return "split"; }

  void backward(const engine::BackwardCall& call) override {
    std::vector<Tensor> parts;
    for (engine::Variable& grad : call.output_grads) {
      parts.emplace_back(grad.defined() ? std::move(grad)
                                        : engine::zeros_for(outputs()[parts.size()]));
    }
    call.input_grads[0] = cat(parts, dim_);
  }

 private:
  int64_t dim_;
};

Dims equal_sizes(std::string_view op, int64_t parts, int64_t size) {
  if (parts > INT32_MAX) fail(op, "the result would be a list of ", parts, " tensors");
  return Dims(parts, size);
}

Tensor join(std::string_view op, const std::vector<Tensor>& tensors, int64_t dim) {
  const Traced traced(op);
  if (tensors.empty()) fail(op, "there are no tensors to join");
  if (std::ranges::any_of(tensors, &Tensor::is_sparse))
    return internal::cat_sparse(op, tensors, dim);
  std::vector<DenseTensor> parts;
  parts.reserve(tensors.size());
  for (const Tensor& tensor : tensors) parts.push_back(dense_of(op, tensor));
  dim = existing_dim(op, dim, parts.front().sizes());

  return internal::record_cat(dense::cat(op, parts, dim), tensors, dim);
}

}  // namespace

Tensor cat(const std::vector<Tensor>& tensors, int64_t dim) { return join("cat", tensors, dim); }

Tensor stack(const std::vector<Tensor>& tensors, int64_t dim) {
  std::vector<Tensor> slices;
  slices.reserve(tensors.size());
  for (const Tensor& tensor : tensors) {
    if (value_of("stack", tensor).sizes() != tensors.front().sizes()) {
      fail("stack", "shapes ", tensors.front().sizes(), " and ", tensor.sizes(), " differ");
    }
    slices.push_back(tensor.unsqueeze(wrap_dim("stack", dim, tensor.dim() + 1)));
  }
  return join("stack", slices, dim);
}

std::vector<Tensor> split_with_sizes(const Tensor& x, IntArrayRef sizes, int64_t dim) {
  constexpr std::string_view kOp = "split";
  dim = existing_dim(kOp, dim, value_of(kOp, x).sizes());
  const auto fail_sizes = [&] {
    fail(kOp, "sizes ", sizes, " do not add up to dimension ", dim, " of shape ", x.sizes());
  };
  const auto node =
      !x.is_sparse() && internal::is_recorded(x) ? Ref<SplitNode>::make(x, dim) : Ref<SplitNode>();
  std::vector<Tensor> parts;
  int64_t start = 0;
  for (const int64_t size : sizes) {
    if (size < 0 || size > x.size(dim) - start) fail_sizes();
    parts.push_back((node ? internal::constant(kOp, x) : x).narrow(dim, start, size));
    if (node) become_output_of(parts.back(), *node);
    start += size;
  }
  if (start != x.size(dim)) fail_sizes();
  return parts;
}

std::vector<Tensor> split(const Tensor& x, int64_t size, int64_t dim) {
  const int64_t length = x.size(existing_dim("split", dim, value_of("split", x).sizes()));
  if (size < 1) fail("split", "the size must be positive, not ", size);
  Dims sizes = equal_sizes("split", length / size, size);
  if (length % size != 0 || length == 0) sizes.push_back(length % size);
  return split_with_sizes(x, sizes, dim);
}

std::vector<Tensor> chunk(const Tensor& x, int64_t chunks, int64_t dim) {
  const int64_t length = x.size(existing_dim("chunk", dim, value_of("chunk", x).sizes()));
  if (chunks < 1) fail("chunk", "the number of chunks must be positive, not ", chunks);
  return length == 0 ? split_with_sizes(x, equal_sizes("chunk", chunks, 0), dim)
                     : split(x, (length - 1) / chunks + 1, dim);
}

std::vector<Tensor> unbind(const Tensor& x, int64_t dim) {
  const int64_t length = x.size(existing_dim("unbind", dim, value_of("unbind", x).sizes()));
  std::vector<Tensor> parts = split_with_sizes(x, equal_sizes("unbind", length, 1), dim);
  for (Tensor& part : parts)
    part = x.is_sparse() ? internal::as_part_of(x, part.squeeze(dim)) : part.squeeze(dim);
  return parts;
}

std::vector<Tensor> Tensor::split_with_sizes(IntArrayRef sizes, int64_t dim) const {
  return lacuna::split_with_sizes(*this, sizes, dim);
}
std::vector<Tensor> Tensor::split(int64_t size, int64_t dim) const {
  return lacuna::split(*this, size, dim);
}
std::vector<Tensor> Tensor::chunk(int64_t chunks, int64_t dim) const {
  return lacuna::chunk(*this, chunks, dim);
}
std::vector<Tensor> Tensor::unbind(int64_t dim) const { return lacuna::unbind(*this, dim); }

}  // namespace lacuna
