#pragma once

/// \file
/// Neighbour sampling, for training on a graph that is too large for one batch (Hamilton, Ying and
/// Leskovec, 2017).

#include <cstdint>
#include <memory>
#include <vector>

#include "lacuna/autograd/generator.h"
#include "lacuna/autograd/tensor.h"

namespace lacuna::data {

/// The part of a graph that some seed nodes need. It is on the graph's device.
struct NeighborSample {
  /// The nodes whose features the first layer needs, as Long. The seeds come first, in their order.
  Tensor nodes;
  /// For each layer in turn, a CSR matrix [outputs, inputs] that has the graph's values. Its
  /// columns stand for the first of `nodes`, and its rows for the first of its columns. The rows of
  /// the last block are the seeds.
  std::vector<Tensor> blocks;
  /// For each block, the positions of its entries in the graph's values(), as Long.
  std::vector<Tensor> entries;
};

/// The options of NeighborSampler.
struct NeighborSamplerOptions {
  /// If defined, a weight for each of the graph's values(). Neighbours are then drawn one after
  /// another, in proportion to their weights, and never if that is zero. The weights are copied, at
  /// 12 bytes each.
  Tensor weights = {};
};

/// Draws neighbourhoods from a sparse square matrix, whose row i has the nodes that node i hears
/// from.
///
/// The time of a sample follows its own size, and neither the graph's nor a node's degree. It is
/// drawn on the CPU's threads, and is the same for any number of them. Several threads may share a
/// sampler.
class NeighborSampler {
 public:
  /// Makes a sampler that draws `fanouts[0]` neighbours for each seed, then `fanouts[1]` for each
  /// node so far, and so on. It draws without replacement, so a node with fewer neighbours keeps
  /// them all. A fan-out of -1 keeps every neighbour.
  NeighborSampler(const Tensor& graph, std::vector<int64_t> fanouts,
                  const NeighborSamplerOptions& options = {});

  /// Draws a sample for a vector of seeds, which may repeat. The blocks' values are differentiable
  /// in the graph's.
  NeighborSample sample(const Tensor& seeds,
                        const Generator& generator = default_generator()) const;

 private:
  struct Source;

  std::shared_ptr<const Source> source_;
  std::vector<int64_t> fanouts_;
};

}  // namespace lacuna::data
