#include "tests/operations/forms.h"

#include <vector>

#include "tests/support/samples.h"

namespace lacuna {
namespace {

Tensor draw(const Argument& argument, const Form& form) {
  using enum Form::Entries;
  const auto arranged = [&](const Tensor& x) { return form.is_view ? scattered(x) : x; };
  const Tensor magnitudes = rand(argument.sizes, kDouble) + 0.3;
  if (argument.range == Argument::Range::kPositive) return arranged(magnitudes);
  if (argument.range == Argument::Range::kProbability) return arranged(magnitudes / 2);
  const Tensor dense = magnitudes * sign(randn(argument.sizes));
  if (argument.is_integer()) return arranged(argument.as_integers(dense - 0.3 * sign(dense), 6));
  if (argument.sparse_dim == 0) return arranged(dense);

  const Tensor mask = rand(IntArrayRef(argument.sizes).slice(0, argument.sparse_dim)) < 0.55;
  if (mask.size(0) > 1) mask[randint(mask.size(0), {}).item<int64_t>()] = false;
  if (form.entries == kNone || form.entries == kOne) mask.zero_();
  if (form.entries == kOne) mask.flatten()[randint(mask.numel(), {}).item<int64_t>()] = true;
  if (form.entries == kAll) mask.fill_(true);
  if (form.entries == kDiagonal && mask.dim() > 1) mask.zero_().diagonal().fill_(true);
  const Tensor kept = dense * mask.view(concat(mask.sizes(), Dims(dense.dim() - mask.dim(), 1)));
  const Tensor sparse = in_layout(kept.to_sparse(argument.sparse_dim),
                                  argument.sparse_dim == 2 ? form.layout : kSparse);
  if (form.entries == kSomeZero) sparse.values().slice(0, 0, sparse.nnz(), 2).zero_();
  return sparse.with_values(arranged(sparse.values()));
}

}  // namespace

std::vector<Tensor> draw_arguments(const Case& operation, const Form& form) {
  std::vector<Tensor> arguments;
  arguments.reserve(operation.arguments.size());
  for (const Argument& argument : operation.arguments) arguments.push_back(draw(argument, form));

  // Equal patterns become one pattern, for which operations have paths of their own.
  for (Tensor& x : arguments) {
    const Tensor& first = arguments[0];
    if (x.is_sparse() && x.layout() == first.layout() && x.sizes() == first.sizes() &&
        equal(x.indices(), first.indices()))
      x = first.with_values(x.values());
  }
  for (const Tensor& x : arguments) x.requires_grad_(x.is_floating_point());
  return arguments;
}

}  // namespace lacuna
