#include "lacuna/engine/input_buffer.h"

#include <utility>

#include "lacuna/engine/accumulation.h"
#include "lacuna/engine/linear_nodes.h"
#include "lacuna/tensor/device_guard.h"

namespace lacuna::engine {

void InputBuffer::add(Variable incoming) {
  if (!incoming.defined()) return;
  const Stream producer = current_stream(incoming.device());
  if (!held_.defined()) {
    held_ = std::move(incoming);
    stream_ = producer;
    return;
  }
  const StreamGuard guard(stream_);  // the incoming gradient's device, whichever is current
  stream_.wait(producer);

  if (held_.is_sparse() && incoming.is_sparse() &&
      !are_aligned(held_.value("backward"), incoming.value("backward"))) {
    earlier_pieces_.push_back(std::exchange(held_, std::move(incoming)));
    return;
  }
  Accumulation(held_, std::move(incoming)).commit();
}

Variable InputBuffer::take() {
  if (!held_.defined()) return {};
  current_stream(stream_.device()).wait(stream_);
  if (earlier_pieces_.empty()) return std::move(held_);

  std::vector<Variable> pieces = std::exchange(earlier_pieces_, {});
  if (!is_reusable(held_) || held_.is_sparse()) {
    pieces.push_back(std::move(held_));
    return engine::add(pieces);
  }
  for (Variable& piece : pieces) Accumulation(held_, std::move(piece)).commit();
  return std::move(held_);
}

}  // namespace lacuna::engine
