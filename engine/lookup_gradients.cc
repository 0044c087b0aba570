#include "lacuna/engine/lookup_gradients.h"

#include <array>
#include <unordered_map>
#include <utility>
#include <vector>

#include "lacuna/engine/accumulation.h"
#include "lacuna/engine/linear_nodes.h"
#include "lacuna/engine/modes.h"
#include "lacuna/tensor/dense/copy.h"

namespace lacuna::engine {

void append(std::optional<sparse::Lookups>& held, const sparse::Lookups& more) {
  if (held) {
    held->uses.append_range(more.uses);
  } else {
    held = more;
  }
}

Variable add_lookups(Variable grad, const sparse::Lookups& lookups) {
  // A gradient from a pass that made a graph keeps it.
  const ScopedValue<bool> mode(grad_is_enabled, grad.requires_grad());
  if (!grad.defined()) return cast(Variable(lookups.summed()), lookups.dtype());
  if (grad.is_sparse() || grad.requires_grad() ||
      !sparse::LookupUpdate::is_possible(lookups, /*all_rows=*/false)) {
    const Variable summed(lookups.summed());
    return cast(add(std::array{cast(grad, summed.dtype()), summed}), grad.dtype());
  }
  const sparse::LookupUpdate addition(lookups.sorted(), RowStep::kNone);
  grad = own(std::move(grad));
  const DenseTensor& total = dense_of("backward", grad);
  total.storage()->order_after_users();
  addition.apply({fn::Accumulate(), total});
  return grad;
}

void own_ingredients(std::span<sparse::Lookups* const> all) {
  std::vector<DenseTensor*> ingredients;
  std::unordered_map<const Storage*, int64_t> holders;
  for (sparse::Lookups* lookups : all) {
    for (sparse::Lookup& use : lookups->uses) {
      for (DenseTensor* x : {&use.upstream, &use.weights}) {
        if (!x->defined()) continue;
        ingredients.push_back(x);
        ++holders[x->storage().get()];
      }
    }
  }
  std::erase_if(ingredients, [&](const DenseTensor* x) {
    const Storage& storage = *x->storage();
    return !storage.is_borrowed() && storage.use_count() == holders[&storage];
  });
  for (DenseTensor* x : ingredients) *x = dense::clone(*x);
}

}  // namespace lacuna::engine
