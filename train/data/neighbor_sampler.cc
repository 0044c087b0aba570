#include "lacuna/train/data/neighbor_sampler.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <span>
#include <utility>

#include "lacuna/tensor/runtime/host/thread_pool.h"
#include "lacuna/tensor/runtime/internal/trace.h"
#include "lacuna/train/data/internal/host_graph.h"
#include "lacuna/train/data/internal/id_index.h"
#include "lacuna/train/data/internal/neighbor_draws.h"

namespace lacuna::data {

struct NeighborSampler::Source {
  // How many neighbours a node gets.
  int64_t count(int64_t node, int64_t fanout) const {
    if (fanout < 0) return graph.degree(node);
    return smaller(fanout, weights ? weights->drawable(node) : graph.degree(node));
  }

  void draw(Draws draws, int64_t node, std::span<int64_t> entries) const {
    const int64_t start = graph.start(node);
    const int64_t degree = graph.degree(node);
    if (std::ssize(entries) == degree) {
      std::ranges::iota(entries, 0);
    } else if (weights) {
      weights->draw(draws, node, start + degree, entries);
    } else {
      draw_uniformly(draws, degree, entries);
    }
    for (int64_t& entry : entries) entry += start;
  }

  // Draws neighbours for all nodes so far, and adds the new ones to them.
  HostGraph::Block hop(IdIndex& nodes, int64_t fanout, const Draws& draws) const {
    const int64_t rows = nodes.size();
    HostGraph::Excerpt excerpt = {new_longs(rows + 1), {}, {}, 0};
    const std::span offsets = longs_of(excerpt.offsets);
    offsets[0] = 0;
    for (int64_t row = 0; row < rows; ++row)
      offsets[row + 1] = offsets[row] + count(nodes.ids()[row], fanout);
    excerpt.entries = new_longs(offsets[rows]);
    excerpt.columns = new_longs(offsets[rows]);
    const std::span entries = longs_of(excerpt.entries);
    const std::span columns = longs_of(excerpt.columns);

    cpu::parallel_for(rows, cpu::grain_for(8 + 16 * offsets[rows] / larger(rows, 1)),
                      [&](int64_t begin, int64_t end) {
                        for (int64_t row = begin; row < end; ++row)
                          draw(draws.of(row), nodes.ids()[row],
                               entries.subspan(offsets[row], offsets[row + 1] - offsets[row]));
                        // In a loop of their own, these cache misses overlap.
                        for (int64_t k = offsets[begin]; k < offsets[end]; ++k)
                          columns[k] = graph.column(entries[k]);
                      });
    nodes.number(columns, smaller(offsets[rows], graph.rows()));
    excerpt.width = nodes.size();
    return graph.block_of(excerpt);
  }

  HostGraph graph;
  std::optional<WeightedRows> weights;
};

NeighborSampler::NeighborSampler(const Tensor& graph, std::vector<int64_t> fanouts,
                                 const NeighborSamplerOptions& options)
    : fanouts_(std::move(fanouts)) {
  constexpr std::string_view kOp = "NeighborSampler";
  if (std::ranges::any_of(fanouts_, [](int64_t fanout) { return fanout < -1; }))
    fail(kOp, "each fan-out must be a count, or -1 for all neighbours, but they are ",
         IntArrayRef(fanouts_));
  const auto source = std::make_shared<Source>(HostGraph(kOp, graph), std::nullopt);
  source->graph.check_square();
  if (options.weights.defined()) source->weights.emplace(source->graph, options.weights);
  source_ = source;
}

NeighborSample NeighborSampler::sample(const Tensor& seeds, const Generator& generator) const {
  const Traced traced("NeighborSampler");
  const DenseTensor checked = source_->graph.checked_rows("the seeds", seeds);
  IdIndex nodes;
  nodes.make_room(checked.numel());
  for (const int64_t seed : longs_of(checked)) nodes.add(seed);

  NeighborSample sample;
  for (const int64_t fanout : fanouts_) {
    const auto [matrix, entries] = source_->hop(nodes, fanout, Draws(generator));
    sample.blocks.insert(sample.blocks.begin(), matrix);
    sample.entries.insert(sample.entries.begin(), entries);
  }
  const DenseTensor all = new_longs(nodes.size());
  std::ranges::copy(nodes.ids(), all.data<int64_t>());
  sample.nodes = source_->graph.on_device(all);
  return sample;
}

}  // namespace lacuna::data
