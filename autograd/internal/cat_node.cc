#include "lacuna/autograd/internal/cat_node.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "lacuna/autograd/internal/record.h"

namespace lacuna::internal {
namespace {

class CatNode final : public engine::Node {
 public:
  CatNode(const std::vector<Tensor>& parts, int64_t dim) : dim_(dim) {
    for (const Tensor& part : parts) {
      add_input(edge_of(part));
      lengths_.push_back(part.size(dim));
    }
  }

  std::string_view name() const override { return "cat"; }

  void backward(const engine::BackwardCall& call) override {
    const Tensor grad = std::move(call.output_grads[0]);
    int64_t start = 0;
    for (size_t i = 0; i < lengths_.size(); start += lengths_[i++]) {
      if (!call.wanted[i]) continue;
      call.input_grads[i] = fit_to_input(grad.narrow(dim_, start, lengths_[i]), edges()[i].spec());
    }
  }

 private:
  int64_t dim_;
  Dims lengths_;
};

}  // namespace

Tensor record_cat(DenseTensor value, const std::vector<Tensor>& parts, int64_t dim) {
  Tensor result(std::move(value));
  if (std::ranges::any_of(parts, &Tensor::requires_grad) && engine::should_record())
    become_output_of(result, *Ref<CatNode>::make(parts, dim));
  return result;
}

}  // namespace lacuna::internal
