#include "lacuna/engine/node.h"

#include <algorithm>
#include <utility>

#include "lacuna/engine/hooks.h"
#include "lacuna/tensor/runtime/cuda/faults.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna::engine {
namespace {

constinit thread_local uint64_t last_sequence = 0;
constinit thread_local Node* waiting_for_destruction = nullptr;
constinit thread_local bool destroying = false;

}  // namespace

OutputSpec::OutputSpec(const Value& value)
    : sizes(value.sizes().dims()), dtype(value.stored().dtype()), device(value.stored().device()) {
  if (value.sparse()) sparsity = value.sparse()->sparsity();
}

Node::Node() : sequence_(++last_sequence) {
  if (Trace::current) traced_name_ = Trace::current->lasting_name;
}

Node::~Node() = default;

const Hooks& Node::hooks() const {
  return hooks_.get([] { return Hooks(); });
}

void Node::add_input(const Edge& edge) {
  // The input may come from another thread, whose sequence numbers are further ahead.
  if (edge && edge.node->sequence_ >= sequence_) {
    sequence_ = edge.node->sequence_ + 1;
    last_sequence = std::max(last_sequence, sequence_);
  }
  edges_.push_back(edge);
}

Edge Node::add_output(const Value& value) {
  const Device device = outputs_.emplace_back(value).device;
  if (device.is_cuda() && !stream_.device().is_cuda()) {
    stream_ = current_stream(device);
    moment_ = cuda::check_clock();
  }
  return {Ref<Node>(this), static_cast<uint32_t>(outputs_.size() - 1)};
}

void Node::destroy(Node* node) noexcept {
  node->next_to_destroy_ = std::exchange(waiting_for_destruction, node);
  if (std::exchange(destroying, true)) return;
  while (Node* next = waiting_for_destruction) {
    waiting_for_destruction = next->next_to_destroy_;
    delete next;
  }
  destroying = false;
}

}  // namespace lacuna::engine
