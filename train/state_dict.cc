#include "lacuna/train/state_dict.h"

#include <algorithm>
#include <sstream>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>

#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/primitives.h"
#include "lacuna/autograd/ops/sparse_structure.h"
#include "lacuna/engine/grad_mode.h"
#include "lacuna/tensor/ops/views.h"

namespace lacuna {
namespace {

constexpr std::string_view kOp = "load_state_dict";

std::string describe(const Tensor& x) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text << (x.is_sparse() ? "sparse " : "") << x.dtype() << ' ' << x.sizes();
  if (x.is_sparse()) text << " of " << x.sparse_dim() << " sparse dimensions";
  return text.str();
}

const Storage* storage_of(const Tensor& x) { return x.value(kOp).stored().storage().get(); }

}  // namespace

Tensor StateLoad::take(const std::string& name, bool required) {
  const auto entry = unused_.extract(name);
  if (entry && entry.mapped().defined()) return Tensor(entry.mapped().value(kOp));
  if (required) report(name, "is missing");
  return {};
}

Tensor StateLoad::take_like(const std::string& name, const Tensor& like) {
  const Tensor found = take(name);
  if (!found.defined()) return {};
  if (found.sizes() != like.sizes() || found.sparse_dim() != like.sparse_dim() ||
      !can_cast(found.dtype(), like.dtype())) {
    report(name, "is " + describe(found) + ", but must be " + describe(like));
    return {};
  }
  return (like.is_sparse() ? ops::to_layout(found, like.layout()) : found).to(like.options());
}

int64_t StateLoad::take_count(const std::string& name) {
  const Tensor found = take_like(name, empty({}, dtype(kLong).device(kCPU)));
  const int64_t count = found.defined() ? found.item<int64_t>() : 0;
  if (count < 0) report(name, "is negative");
  return std::max<int64_t>(count, 0);
}

Tensor StateLoad::upcoming(const Tensor& target) const {
  const auto found =
      std::ranges::find_if(restored_, [&](const auto& each) { return each.first.is_same(target); });
  return found != restored_.end() && found->second.defined() ? found->second : target;
}

void StateLoad::restore(const std::string& name, const Tensor& target) {
  if (dense::overlaps_itself(target.value(kOp).stored()))
    report(name, "cannot be written to: it is an expanded view");
  restored_.emplace_back(target, take_like(name, target));
}

void StateLoad::check() {
  for (const auto& [name, tensor] : std::exchange(unused_, {})) report(name, "is extra");
  if (!problems_.empty()) fail(kOp, "nothing was loaded, because", problems_);
}

void StateLoad::finish() {
  check();
  const NoGradGuard no_grad;
  std::unordered_set<const Storage*> overwritten;
  for (const auto& [target, value] : restored_) overwritten.insert(storage_of(target));
  for (auto& [target, value] : restored_) {
    if (target.is_sparse() || overwritten.contains(storage_of(value))) value = value.clone();
  }
  for (const auto& [target, value] : restored_) {
    if (!target.is_sparse()) {
      target.copy_(value);
    } else if (target.sparse(kOp).sparsity().has_entries_of(value.sparse(kOp).sparsity())) {
      target.values().copy_(value.values());
    } else {
      target.set_data(value);
    }
  }
  for (const auto& change : changes_) change();
}

StateDict Stateful::state_dict() const {
  StateDict state;
  write_state("", state);
  return state;
}

void Stateful::load_state_dict(StateDict state) {
  StateLoad load(std::move(state));
  read_state("", load);
  load.finish();
}

}  // namespace lacuna
