#include "lacuna/engine/linear_nodes.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "lacuna/engine/addend.h"
#include "lacuna/engine/modes.h"
#include "lacuna/sparse/algebra/convert.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/map.h"
#include "lacuna/tensor/runtime/error.h"

namespace lacuna::engine {
namespace {

class HandOn final : public Node {
 public:
  HandOn(std::string_view name, DType input_dtype, bool densifies)
      : name_(name), input_dtype_(input_dtype), densifies_(densifies) {}

  std::string_view name() const override { return name_; }
  bool takes_sparse_gradients() const override { return true; }

  void backward(const BackwardCall& call) override {
    const Variable grad = cast(call.output_grads[0], input_dtype_);
    std::ranges::fill(call.input_grads, densifies_ ? densify(grad) : grad);
  }

 private:
  std::string_view name_;
  DType input_dtype_;
  bool densifies_;
};

class Slice final : public Node {
 public:
  Slice(const char* name, Window window) : name_(name), window_(window) {}

  std::string_view name() const override { return name_; }
  const Window* window() const override { return &window_; }
  void backward(const BackwardCall& call) override {
    call.input_grads[0] = std::move(call.output_grads[0]);
  }

 private:
  const char* name_;
  Window window_;
};

class PatchSum final : public Node {
 public:
  explicit PatchSum(std::span<const Patch> patches) {
    for (const Patch& patch : patches) {
      add_input(edge_of(patch.values));
      windows_.push_back(patch.window);
    }
  }

  std::string_view name() const override { return "pad"; }
  void backward(const BackwardCall& call) override {
    for (size_t i = 0; i < windows_.size(); ++i) {
      if (call.wanted[i])
        call.input_grads[i] =
            cast(slice("slice", call.output_grads[0], windows_[i]), edges()[i].spec().dtype);
    }
  }

 private:
  std::vector<Window> windows_;
};

Variable record(std::string_view name, Value value, std::span<const Variable> inputs,
                bool densifies = false) {
  Variable result(std::move(value));
  if (std::ranges::none_of(inputs, &Variable::requires_grad) || !should_record()) return result;
  const auto node = Ref<HandOn>::make(name, inputs[0].dtype(), densifies);
  for (const Variable& input : inputs) node->add_input(edge_of(input));
  become_output_of(result, *node);
  return result;
}

Value sum_of(std::span<const Variable> terms) {
  const auto stored = [](const Variable& term) { return value_of("add", term).stored(); };
  const auto dense_term = std::ranges::find(terms, false, &Variable::is_sparse);
  const Variable& base = dense_term == terms.end() ? terms.front() : *dense_term;
  const auto aligned = [&](const Variable& term) {
    return are_aligned(value_of("add", base), value_of("add", term));
  };

  if (base.is_sparse() && !std::ranges::all_of(terms, aligned)) {
    std::vector<SparseTensor> pieces;
    pieces.reserve(terms.size());
    for (const Variable& term : terms) pieces.push_back(sparse_of("add", term));
    return sparse::merge(pieces);
  }

  const bool is_pair = terms.size() == 2 && std::ranges::all_of(terms, aligned);
  Value total =
      value_of("add", base)
          .with_stored(is_pair ? dense::map<fn::Add>("add", stored(terms[0]), stored(terms[1]))
                               : dense::clone(stored(base)));
  for (const Variable& term : terms) {
    if (!is_pair && &term != &base) Addend(total, value_of("add", term)).add_into(total);
  }
  return total;
}

}  // namespace

Variable add(std::span<const Variable> terms) { return record("add", sum_of(terms), terms); }

Variable project(const Variable& x, const Sparsity& onto) {
  if (x.is_sparse())
    return record("project", sparse::project(sparse_of("project", x), onto), {&x, 1});
  return record("project", sparse::project(dense_of("project", x), onto), {&x, 1},
                /*densifies=*/true);
}

Variable densify(const Variable& x) {
  return record("to_dense", sparse::to_dense(sparse_of("to_dense", x)), {&x, 1});
}

Variable cast(const Variable& x, DType dtype) {
  if (x.dtype() == dtype) return x;
  const Value& value = value_of("to", x);
  return record("to", value.with_stored(dense::clone(value.stored(), dtype)), {&x, 1});
}

Variable slice(const char* op, const Variable& x, Window window) {
  Variable view(window.of(value_of(op, x).stored()));
  mark_view(view, true);
  if (x.requires_grad() && should_record()) {
    const auto node = Ref<Slice>::make(op, window);
    node->add_input(edge_of(x));
    become_output_of(view, *node);
  }
  return view;
}

Variable sum_patches(std::span<const Patch> patches, const OutputSpec& spec, DType dtype) {
  OutputSpec converted = spec;
  converted.dtype = dtype;
  Variable total = zeros_for(converted);
  for (const Patch& patch : patches) {
    const DenseTensor place = patch.window.of(value_of("pad", total).stored());
    const DenseTensor& values = dense_of("pad", patch.values);
    &patch == patches.data() ? dense::copy_into(place, values)
                             : dense::map_into<fn::Add>("pad", place, place, values);
  }
  const auto requires_grad = [](const Patch& patch) { return patch.values.requires_grad(); };
  if (std::ranges::any_of(patches, requires_grad) && should_record())
    become_output_of(total, *Ref<PatchSum>::make(patches));
  return total;
}

Variable zeros_for(const OutputSpec& spec) {
  if (!spec.sparsity) return Variable(dense::zeros(spec.sizes, spec.dtype, spec.device));
  const Dims sizes =
      concat(spec.sparsity->nnz(), IntArrayRef(spec.sizes).slice(spec.sparsity->dim()));
  return Variable(SparseTensor(*spec.sparsity, dense::zeros(sizes, spec.dtype, spec.device)));
}

Variable conform(std::string_view source, Variable grad, const OutputSpec& spec) {
  const Value& value = value_of(source, grad);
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
