#include "lacuna/engine/backward.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <queue>
#include <string_view>
#include <utility>

#include "lacuna/engine/accumulation.h"
#include "lacuna/engine/anomaly.h"
#include "lacuna/engine/hooks.h"
#include "lacuna/engine/input_buffer.h"
#include "lacuna/engine/leaf.h"
#include "lacuna/engine/linear_nodes.h"
#include "lacuna/engine/modes.h"
#include "lacuna/engine/node_index.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/runtime/cuda/faults.h"
#include "lacuna/tensor/runtime/device_guard.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna::engine {
namespace {

constexpr uint32_t kNoTask = UINT32_MAX;

// At the end of its scope, makes the caller's streams wait for those that a pass used. The caller
// may then change what backward read, without knowing where it ran.
class StreamJoin : Scoped {
 public:
  StreamJoin() = default;
  ~StreamJoin() {
    try {
      for (const Stream stream : streams_) current_stream(stream.device()).wait(stream);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next call reports it
    }
  }

  void include(Stream stream) {
    if (stream.device().is_cuda() && !std::ranges::contains(streams_, stream))
      streams_.push_back(stream);
  }

 private:
  std::vector<Stream> streams_;
};

// The state of one node during one backward pass.
struct Task {
  bool is_wanted() const { return is_target || leads_to_target || is_kept; }

  Node* node;
  uint32_t first_buffer;
  uint32_t first_edge = 0;
  uint32_t awaited = 0;  // incoming edges whose gradient has not arrived yet
  bool reached = false;
  bool is_target = false;
  bool leads_to_target = false;
  bool is_kept = false;  // a tensor has called retain_grad on an output
};

// One backward pass. It runs each node that lies between the seeds and a target, on the calling
// thread and in reverse order of creation. The gradients are left in the targets' input buffers.
class Pass {
 public:
  Pass(PassOptions options, bool targets_leaves)
      : mode_(grad_is_enabled, options.create_graph),
        precision_(autocast_dtype, kFloat),
        retain_graph_(options.retain_graph),
        targets_leaves_(targets_leaves) {
    graph_was_bypassed |= !options.create_graph;
  }

  void add_target(const Edge& edge) { tasks_[task_of(edge.node.get())].is_target = true; }

  // The seeds keep the graph alive, so they must outlast the pass.
  void run(std::span<Seed> seeds) {
    for (const Seed& seed : seeds) {
      const uint32_t task = task_of(seed.edge.node.get());
      ++tasks_[task].awaited;
      explore(task);
    }
    for (Seed& seed : seeds) {
      deliver("backward", seed.edge, task_of(seed.edge.node.get()), std::move(seed.grad));
    }
    while (!ready_.empty()) {
      const uint32_t task = ready_.top().second;
      ready_.pop();
      run_node(tasks_[task]);
    }
  }

  std::vector<Leaf::Contribution> take_leaf_gradients() {
    std::vector<Leaf::Contribution> contributions;
    contributions.reserve(kept_.size());
    for (auto& [keeper, buffer] : kept_) contributions.push_back({keeper.get(), buffer.take()});
    for (const Task& task : tasks_) {
      if (!task.is_target) continue;
      Variable grad = buffers_[task.first_buffer].take(InputBuffer::Form::kLookups);
      if (grad.defined()) contributions.push_back({static_cast<Leaf*>(task.node), std::move(grad)});
    }
    return contributions;
  }

  Variable take_gradient(const Edge& target, bool wanted_again) {
    const Task& task = tasks_[task_of(target.node.get())];
    if (!task.reached) return {};
    Variable grad = take(buffers_[task.first_buffer + target.output], wanted_again);
    return grad.defined() ? own(std::move(grad)) : zeros_for(target.spec());
  }

 private:
  uint32_t task_of(Node* node) {
    const auto [task, is_new] = index_.insert(node);
    if (is_new) {
      tasks_.push_back({node, static_cast<uint32_t>(buffers_.size())});
      tasks_.back().is_target =
          targets_leaves_ && node->is_leaf() && is_collecting(static_cast<Leaf&>(*node));
      if (targets_leaves_ && node->find_hooks()) {
        for (const auto& [id, hook] : node->hooks().all())
          tasks_.back().is_kept |= is_keeping(hook);
      }
      for (size_t i = 0; i < node->outputs().size(); ++i) buffers_.emplace_back();
    }
    return task;
  }

  // Depth first, to count each node's dependencies and learn whether it leads to a target.
  void explore(uint32_t root) {
    struct Visit {
      uint32_t task;
      uint32_t edge;
    };
    cpu::CachedVector<Visit> stack;
    if (reach(root)) stack.push_back({root, 0});
    while (!stack.empty()) {
      Visit& visit = stack.back();
      const Task& task = tasks_[visit.task];
      if (visit.edge == task.node->edges().size()) {
        stack.pop_back();
        continue;
      }
      const uint32_t next = next_tasks_[task.first_edge + visit.edge];
      if (next != kNoTask && reach(next)) {
        stack.push_back({next, 0});
      } else {
        if (next != kNoTask) tasks_[visit.task].leads_to_target |= tasks_[next].is_wanted();
        ++visit.edge;
      }
    }
  }

  // Looks up where a node's edges go, the first time that it is reached.
  bool reach(uint32_t task) {
    if (std::exchange(tasks_[task].reached, true)) return false;
    tasks_[task].first_edge = static_cast<uint32_t>(next_tasks_.size());
    for (const Edge& edge : tasks_[task].node->edges()) {
      next_tasks_.push_back(edge ? task_of(edge.node.get()) : kNoTask);
      if (edge) ++tasks_[next_tasks_.back()].awaited;
    }
    return true;
  }

  void deliver(std::string_view source, const Edge& edge, uint32_t to, Variable grad,
               const Window* window = nullptr) {
    Task& task = tasks_[to];
    InputBuffer& buffer = buffers_[task.first_buffer + edge.output];
    if (grad.defined() && window) {
      buffer.add({std::move(grad), *window}, edge.spec());
    } else if (grad.defined()) {
      buffer.add(conform(source, std::move(grad), edge.spec()));
    }
    if (--task.awaited > 0) return;
    if (task.node->find_hooks() && task.is_wanted()) run_hooks(task);
    if (task.leads_to_target) ready_.emplace(task.node->sequence(), to);
  }

  static bool is_collecting(const Leaf& leaf) {
    if (leaf.was_replaced()) {
      fail("backward", "a leaf of shape ", IntArrayRef(leaf.outputs()[0].sizes),
           " has been given other data since this graph was recorded, by set_data, Module::to or a "
           "load; compute the loss again");
    }
    return leaf.is_collecting();
  }

  static bool is_keeping(const Hook& hook) { return hook.keeper && hook.keeper->is_collecting(); }

  void run_hooks(const Task& task) {
    const Node& node = *task.node;

    streams_.include(node.stream());
    const StreamGuard guard(node.stream());
    const std::map<unsigned, Hook> hooks = node.hooks().all();
    for (const auto& [id, hook] : hooks) {
      if (!hook.run) continue;
      InputBuffer& buffer = buffers_[task.first_buffer + hook.output];
      const OutputSpec& spec = node.outputs()[hook.output];
      Variable grad = buffer.take();
      if (!grad.defined()) continue;
      if (grad.is_sparse() && !spec.sparsity && !hook.takes_sparse_gradients) grad = densify(grad);
      grad = (*hook.run)(own(std::move(grad)));
      if (grad.defined()) buffer.add(conform("hook", std::move(grad), spec));
    }
    for (const auto& [id, hook] : hooks) {
      if (!task.is_kept || !is_keeping(hook)) continue;
      Variable grad = take(buffers_[task.first_buffer + hook.output], /*keep=*/true);
      if (grad.defined())
        kept_.emplace_back(hook.keeper, InputBuffer()).second.add(std::move(grad));
    }
  }

  // The operations inside a derivative are not checked, so that an error names the node.
  static void run_checked(Node& node, const BackwardCall& call) {
    const auto is_nan = [](const Variable& grad) {
      return grad.defined() && has_nan(value_of("backward", grad));
    };
    const bool came_with_nan = std::ranges::any_of(call.output_grads, is_nan);
    const ScopedValue unchecked(detects_anomalies, false);
    node.backward(call);
    for (size_t i = 0; i < call.wanted.size() && !came_with_nan; ++i) {
      if (call.wanted[i] && is_nan(call.input_grads[i]))
        fail_anomaly(node.name(), value_of("backward", call.input_grads[i]), /*in_backward=*/true);
    }
  }

  static InputBuffer::Form form_for(const Node& node) {
    using enum InputBuffer::Form;
    return node.takes_lookups() ? kLookups : node.takes_sparse_gradients() ? kSparse : kDense;
  }

  static Variable take(InputBuffer& buffer, bool keep) {
    Variable grad = buffer.take();
    if (keep) buffer.add(grad);
    return grad;
  }

  void run_node(const Task& task) {
    Node& node = *task.node;
    const Traced traced(Trace::current ? node.traced_name() : "", Traced::Kind::kBackward);
    streams_.include(node.stream());
    const StreamGuard guard(node.stream());

    if (node.moment() > 0 && cuda::is_spoiled(node.moment())) {
      fail(
          "backward",
          "this graph was recorded after a bad index and before its error; compute the loss again");
    }

    SmallVector<Variable, 2> output_grads;
    bool has_gradient = false;
    for (const OutputSpec& spec : node.outputs()) {
      InputBuffer& buffer = buffers_[task.first_buffer + output_grads.size()];
      Variable grad = task.is_target || !buffer.has_lookups() ? take(buffer, task.is_target)
                                                              : buffer.take(form_for(node));
      if (grad.is_sparse() && !spec.sparsity && !node.takes_sparse_gradients())
        grad = densify(grad);
      has_gradient |= grad.defined();
      output_grads.push_back(std::move(grad));
    }

    const std::span edges = node.edges();
    const uint32_t* next_tasks = &next_tasks_[task.first_edge];
    SmallVector<bool, 8> wanted;
    for (size_t i = 0; i < edges.size(); ++i) {
      wanted.push_back(edges[i] && tasks_[next_tasks[i]].is_wanted());
    }

    SmallVector<Variable, 4> input_grads(edges.size());
    const BackwardCall call = {output_grads, wanted, input_grads};
    if (has_gradient) detects_anomalies ? run_checked(node, call) : node.backward(call);
    if (!retain_graph_) node.release();
    output_grads.clear();  // so that a gradient which was only handed on can be reused

    for (size_t i = 0; i < edges.size(); ++i) {
      if (!wanted[i]) input_grads[i] = {};
    }
    for (size_t i = 0; i < edges.size(); ++i) {
      if (wanted[i])
        deliver(node.name(), edges[i], next_tasks[i], std::move(input_grads[i]), node.window());
    }
  }

  ScopedValue<bool> mode_;
  ScopedValue<DType> precision_;
  StreamJoin streams_;
  bool retain_graph_;
  bool targets_leaves_;
  NodeIndex index_;
  cpu::CachedVector<Task> tasks_;
  cpu::CachedVector<uint32_t> next_tasks_;  // for each edge of each task
  cpu::CachedVector<InputBuffer> buffers_;  // for each output of each task
  std::vector<std::pair<Ref<Leaf>, InputBuffer>> kept_;
  std::priority_queue<std::pair<uint64_t, uint32_t>> ready_;
};

}  // namespace

void accumulate_into_leaves(std::vector<Seed> seeds, PassOptions options) {
  Pass pass(options, /*targets_leaves=*/true);
  pass.run(seeds);
  const Traced traced("accumulate", Traced::Kind::kBackward);
  std::vector contributions = pass.take_leaf_gradients();
  Leaf::commit(contributions);
}

std::vector<Variable> gradients_at(std::vector<Seed> seeds, std::span<const Edge> targets,
                                   PassOptions options) {
  Pass pass(options, /*targets_leaves=*/false);
  for (const Edge& target : targets) pass.add_target(target);
  pass.run(seeds);

  std::map<std::pair<const Node*, uint32_t>, int> uses;
  for (const Edge& target : targets) ++uses[{target.node.get(), target.output}];
  std::vector<Variable> grads;
  grads.reserve(targets.size());
  for (const Edge& target : targets) {
    grads.push_back(pass.take_gradient(target, --uses[{target.node.get(), target.output}] > 0));
  }
  return grads;
}

}  // namespace lacuna::engine
