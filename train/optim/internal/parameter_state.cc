#include "lacuna/train/optim/internal/parameter_state.h"

#include <algorithm>
#include <functional>

#include "lacuna/engine/variable_state.h"
#include "lacuna/sparse/algebra/convert.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/map.h"
#include "lacuna/tensor/dense/rows.h"
#include "lacuna/tensor/dense/views.h"

namespace lacuna::optim {
namespace {

// Maps an optimizer's running values from the entries that they were kept for to the parameter's
// present entries, with zeros for new ones.
class Carrier {
 public:
  Carrier(std::string_view op, const Recipe& recipe, const std::optional<Sparsity>& from,
          const engine::Value& parameter)
      : op_(op), to_(parameter.sparse() ? &parameter.sparse()->sparsity() : nullptr), from_(from) {
    const IntArrayRef stored = state_sizes(recipe, parameter.stored().sizes());
    sizes_ = to_ ? concat(to_->sizes(), stored.slice(1)) : stored.dims();
    if (from_) from_ = from_->to(parameter.stored().device());
    if (recipe.has_one_sum_for_each_row && (from_ ? from_->dim() : 0) != (to_ ? to_->dim() : 0))
      fail(op,
           "row-wise sums cannot follow a parameter that has changed its number of sparse "
           "dimensions");
  }

  DenseTensor operator()(const DenseTensor& x) const {
    if (!from_) return to_ ? sparse::project(padded(x), *to_).values() : padded(x);
    check_has_grown(concat(from_->sizes(), x.sizes().slice(1)), from_->dim());
    const Dims sparse_sizes = IntArrayRef(sizes_).slice(0, from_->dim()).dims();
    const SparseTensor old(
        Sparsity::from_coordinates(sparse_sizes, from_->coordinates(), from_->layout()).first, x);
    return to_ ? sparse::project(old, *to_).values() : sparse::to_dense(old);
  }

 private:
  // A shape may only grow. After any other change, old elements cannot be matched to new ones.
  void check_has_grown(IntArrayRef old, int64_t growing) const {
    const IntArrayRef now = sizes_;
    if (old.size() != now.size() || old.slice(growing) != now.slice(growing) ||
        !std::ranges::equal(old.slice(0, growing), now.slice(0, growing), std::less_equal()))
      fail(op_, "a parameter has changed from shape ", old, " to ", now, " since the last step");
  }

  DenseTensor padded(const DenseTensor& x) const {
    if (x.sizes() == sizes_) return x;
    check_has_grown(x.sizes(), smaller(x.dim(), 1));
    DenseTensor longer = dense::zeros(sizes_, x.dtype(), x.device());
    dense::copy_into(dense::slice(longer, 0, 0, x.size(0)), x);
    return longer;
  }

  std::string_view op_;
  const Sparsity* to_;
  std::optional<Sparsity> from_;
  Dims sizes_;
};

}  // namespace

bool ParameterState::fits(const Recipe& recipe, const engine::Value& parameter) const {
  if (tensors.size() != recipe.state_names.size()) return false;
  if (tensors.empty()) return true;
  const DenseTensor& stored = parameter.stored();
  const bool has_its_entries =
      parameter.sparse() ? sparsity && sparsity->shares_entries_with(parameter.sparse()->sparsity())
                         : !sparsity;
  return has_its_entries && tensors[0].sizes() == state_sizes(recipe, stored.sizes()) &&
         tensors[0].dtype() == compute_dtype(stored.dtype()) &&
         tensors[0].device() == stored.device();
}

ParameterState ParameterState::fitted(std::string_view op, const Recipe& recipe,
                                      const engine::Value& parameter) const {
  const DenseTensor& stored = parameter.stored();
  const DType dtype = compute_dtype(stored.dtype());
  const bool has_values =
      !tensors.empty() && !tensors[0].device().is_meta() && !stored.device().is_meta();

  ParameterState next = {.initial = recipe.initial_state,
                         .steps = !tensors.empty() && !has_values ? 0 : steps,
                         .omissions = omissions,
                         .discounted_at = discounted_at};
  if (parameter.sparse()) next.sparsity = parameter.sparse()->sparsity();
  for (size_t s = 0; s < recipe.state_names.size(); ++s) {
    if (!has_values || s >= tensors.size()) {
      next.tensors.push_back(dense::full(state_sizes(recipe, stored.sizes()), recipe.initial_state,
                                         dtype, stored.device()));
      continue;
    }
    const Carrier carry(op, recipe, sparsity, parameter);
    DenseTensor& values = next.tensors.emplace_back(
        carry(dense::to_device(dense::cast(tensors[s], dtype), stored.device())));
    if (recipe.initial_state == 0) continue;
    const DenseTensor is_old = carry(dense::full(tensors[s].sizes(), true, kBool, stored.device()));
    values = dense::map<fn::Where>(op, is_old, values, dense::number(recipe.initial_state));
  }
  return next;
}

void ParameterState::restart_rows(const DenseTensor& rows) const {
  for (const DenseTensor& x : tensors) {
    // The parameter may have grown since the last step.
    const auto kept =
        dense::item(dense::count_below(rows, dense::full(1, x.size(0), kLong, kCPU))).to<int64_t>();
    dense::put_rows_into(
        x, dense::full(concat(kept, x.sizes().slice(1)), initial, x.dtype(), x.device()),
        dense::to_device(dense::slice(rows, 0, 0, kept), x.device()));
  }
}

void ParameterState::discount_omissions() {
  if (!omissions.defined()) return;
  omissions.storage()->order_after_users();
  steps -= dense::item(omissions).to<int64_t>();
  omissions = {};
  if (steps == 0) tensors.clear();
}

IntArrayRef state_sizes(const Recipe& recipe, IntArrayRef stored) {
  static constexpr int64_t kOneRow = 1;
  if (!recipe.has_one_sum_for_each_row) return stored;
  return stored.empty() ? IntArrayRef(kOneRow) : stored.slice(0, 1);
}

}  // namespace lacuna::optim
