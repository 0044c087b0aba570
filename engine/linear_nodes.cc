#include "lacuna/engine/linear_nodes.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "lacuna/engine/addend.h"
#include "lacuna/engine/grad_mode.h"
#include "lacuna/sparse/ops/convert.h"
#include "lacuna/tensor/error.h"
#include "lacuna/tensor/ops/copy.h"
#include "lacuna/tensor/ops/map.h"

namespace lacuna::engine {
namespace {

class HandOn final : public Node {
 public:
  HandOn(std::string_view name, bool densifies) : name_(name), densifies_(densifies) {}

  std::string_view name() const override { return name_; }
  bool takes_sparse_gradients() const override { return true; }

  void backward(const BackwardCall& call) override {
    const Variable& grad = call.output_grads[0];
    std::ranges::fill(call.input_grads, densifies_ ? densify(grad) : grad);
  }

 private:
  std::string_view name_;
  bool densifies_;
};

Variable record(std::string_view name, Value value, std::span<const Variable> inputs,
                bool densifies = false) {
  Variable result(std::move(value));
  if (std::ranges::none_of(inputs, &Variable::requires_grad) || !should_record()) return result;
  const auto node = Ref<HandOn>::make(name, densifies);
  for (const Variable& input : inputs) node->add_input(input.edge());
  result.become_output_of(*node);
  return result;
}

Value sum_of(std::span<const Variable> terms) {
  const auto stored = [](const Variable& term) { return term.value("add").stored(); };
  const auto dense_term = std::ranges::find(terms, false, &Variable::is_sparse);
  const Variable& base = dense_term == terms.end() ? terms.front() : *dense_term;
  const auto aligned = [&](const Variable& term) {
    return are_aligned(base.value("add"), term.value("add"));
  };

  if (base.is_sparse() && !std::ranges::all_of(terms, aligned)) {
    std::vector<SparseTensor> pieces;
    pieces.reserve(terms.size());
    for (const Variable& term : terms) pieces.push_back(term.sparse("add"));
    return sparse::merge(pieces);
  }

  const bool is_pair = terms.size() == 2 && std::ranges::all_of(terms, aligned);
  Value total = base.value("add").with_stored(
      is_pair ? dense::map<fn::Add>("add", stored(terms[0]), stored(terms[1]))
              : dense::clone(stored(base)));
  for (const Variable& term : terms) {
    if (!is_pair && &term != &base) Addend(total, term.value("add")).add_into(total);
  }
  return total;
}

}  // namespace

Variable add(std::span<const Variable> terms) { return record("add", sum_of(terms), terms); }

Variable project(const Variable& x, const Sparsity& onto) {
  if (x.is_sparse()) return record("project", sparse::project(x.sparse("project"), onto), {&x, 1});
  return record("project", sparse::project(x.dense("project"), onto), {&x, 1}, /*densifies=*/true);
}

Variable densify(const Variable& x) {
  return record("to_dense", sparse::to_dense(x.sparse("to_dense")), {&x, 1});
}

Variable conform(std::string_view source, Variable grad, const OutputSpec& spec) {
  const Value& value = grad.value(source);
  const DenseTensor& stored = value.stored();
  if (value.sizes() != spec.sizes || stored.dtype() != spec.dtype ||
      stored.device() != spec.device) {
    fail(source, "expected a gradient of shape ", IntArrayRef(spec.sizes), " (", spec.dtype, ", ",
         spec.device, "), but got one of shape ", value.sizes(), " (", stored.dtype(), ", ",
         stored.device(), ")");
  }
  const SparseTensor* sparse = value.sparse();
  if (spec.sparsity) {
    if (!sparse || !sparse->sparsity().is(*spec.sparsity)) return project(grad, *spec.sparsity);
  } else if (sparse && sparse->sparsity().dim() > 1) {
    return densify(grad);
  }
  return grad;
}

}  // namespace lacuna::engine
