#include "lacuna/autograd/ops/join.h"

#include <algorithm>
#include <utility>

#include "lacuna/autograd/record.h"
#include "lacuna/tensor/ops/copy.h"

namespace lacuna {
namespace {

class CatNode final : public engine::Node {
 public:
  CatNode(const std::vector<Tensor>& parts, int64_t dim) : dim_(dim) {
    for (const Tensor& part : parts) {
      add_input(part.edge());
      lengths_.push_back(part.size(dim));
    }
  }

  std::string_view name() const override { return "cat"; }

  void backward(const engine::BackwardCall& call) override {
    const Tensor grad = std::move(call.output_grads[0]);
    int64_t start = 0;
    for (size_t i = 0; i < lengths_.size(); start += lengths_[i++]) {
      if (!call.wanted[i]) continue;
      call.input_grads[i] =
          ops::fit_to_input(grad.narrow(dim_, start, lengths_[i]), edges()[i].spec());
    }
  }

 private:
  int64_t dim_;
  Dims lengths_;
};

Tensor join(std::string_view op, const std::vector<Tensor>& tensors, int64_t dim) {
  if (tensors.empty()) fail(op, "there are no tensors to join");
  std::vector<DenseTensor> parts;
  parts.reserve(tensors.size());
  for (const Tensor& tensor : tensors) parts.push_back(tensor.dense(op));
  dim = existing_dim(op, dim, parts.front().sizes());

  Tensor result(dense::cat(op, parts, dim));
  if (std::ranges::any_of(tensors, &Tensor::requires_grad) && engine::should_record()) {
    result.become_output_of(*Ref<CatNode>::make(tensors, dim));
  }
  return result;
}

}  // namespace

Tensor cat(const std::vector<Tensor>& tensors, int64_t dim) { return join("cat", tensors, dim); }

Tensor stack(const std::vector<Tensor>& tensors, int64_t dim) {
  std::vector<Tensor> slices;
  slices.reserve(tensors.size());
  for (const Tensor& tensor : tensors) {
    if (tensor.value("stack").sizes() != tensors.front().sizes()) {
      fail("stack", "shapes ", tensors.front().sizes(), " and ", tensor.sizes(), " differ");
    }
    slices.push_back(tensor.unsqueeze(wrap_dim("stack", dim, tensor.dim() + 1)));
  }
  return join("stack", slices, dim);
}

}  // namespace lacuna
