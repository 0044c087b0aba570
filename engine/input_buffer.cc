#include "lacuna/engine/input_buffer.h"

#include <utility>

#include "lacuna/engine/accumulation.h"
#include "lacuna/engine/linear_nodes.h"
#include "lacuna/engine/lookup_gradients.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/runtime/device_guard.h"

namespace lacuna::engine {

void InputBuffer::add(Variable incoming) {
  if (!incoming.defined()) return;
  const Value& value = value_of("backward", incoming);
  receive_from(value.stored().device());
  if (value.lookups()) {
    append(backlog().lookups, *value.lookups());
  } else if (held_.defined()) {
    sum_in(std::move(incoming));
  } else {
    held_ = std::move(incoming);
  }
}

void InputBuffer::add(Patch incoming, const OutputSpec& spec) {
  receive_from(spec.device);
  Backlog& own = backlog();
  own.spec = &spec;
  own.patched += product(incoming.values.sizes());
  own.patches.push_back(std::move(incoming));
  const IntArrayRef sizes = spec.sizes;
  const int64_t stored = spec.sparsity
                             ? spec.sparsity->nnz() * product(sizes.slice(spec.sparsity->dim()))
                             : product(sizes);
  if (own.patched >= stored) sum_in_patches();
}

Variable InputBuffer::take(Form form) {
  if (backlog_ && !backlog_->patches.empty()) sum_in_patches();
  if (!held_.defined() && !backlog_) return {};
  current_stream(stream_.device()).wait(stream_);
  if (!backlog_) return std::move(held_);

  Backlog rest = std::move(*std::exchange(backlog_, nullptr));
  Variable total = std::move(held_);
  if (rest.lookups && !total.defined()) {
    if (form == Form::kLookups) return Variable(*std::move(rest.lookups));
    if (form == Form::kSparse) return add_lookups({}, *rest.lookups);
    total = Variable(dense::zeros(rest.lookups->sizes, rest.lookups->dtype(), stream_.device()));
  }
  if (!total.defined()) return {};
  if (is_reusable(total) && !total.is_sparse()) {
    for (Variable& piece : rest.pieces) Accumulation(total, std::move(piece)).commit();
  } else if (!rest.pieces.empty()) {
    rest.pieces.push_back(std::move(total));
    total = engine::add(rest.pieces);
  }
  if (rest.lookups) total = add_lookups(std::move(total), *rest.lookups);
  return rest.half_type ? cast(total, *rest.half_type) : total;
}

InputBuffer::Backlog& InputBuffer::backlog() {
  if (!backlog_) backlog_ = std::make_unique<Backlog>();
  return *backlog_;
}

void InputBuffer::receive_from(Device device) {
  const Stream producer = current_stream(device);
  if (held_.defined() || backlog_) {
    stream_.wait(producer);
  } else {
    stream_ = producer;
  }
}

void InputBuffer::sum_in(Variable incoming) {
  const StreamGuard guard(stream_);  // the incoming gradient's device, whichever is current
  for (Variable* term : {&held_, &incoming}) {
    if (!is_half_type(term->dtype())) continue;
    backlog().half_type = term->dtype();
    *term = cast(*term, kFloat);
  }
  if (held_.is_sparse() && incoming.is_sparse() &&
      !are_aligned(value_of("backward", held_), value_of("backward", incoming))) {
    backlog().pieces.push_back(std::exchange(held_, std::move(incoming)));
    return;
  }
  Accumulation(held_, std::move(incoming)).commit();
}

void InputBuffer::sum_in_patches() {
  const StreamGuard guard(stream_);
  const std::vector<Patch> patches = std::exchange(backlog_->patches, {});
  backlog_->patched = 0;
  const OutputSpec& spec = *backlog_->spec;
  const bool widens = is_half_type(spec.dtype) && patches.size() > 1;
  if (widens) backlog_->half_type = spec.dtype;
  add(sum_patches(patches, spec, widens ? kFloat : spec.dtype));
}

}  // namespace lacuna::engine
