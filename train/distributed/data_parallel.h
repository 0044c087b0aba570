#pragma once

/// \file
/// Data-parallel training.

#include <functional>
#include <vector>

#include "lacuna/train/distributed/process_group.h"
#include "lacuna/train/nn/module.h"

namespace lacuna::distributed {

/// The options of DataParallel.
struct DataParallelOptions {
  /// The approximate size of the buckets in which gradients are sent together. Smaller buckets
  /// start sooner, but make more messages.
  int64_t bucket_bytes = int64_t{4} << 20;
};

/// Trains a replica of a model on each rank, each on its own part of a batch.
///
///     DataParallel replicas(group, model);
///     optimizer.zero_grad();
///     replicas.backward([&] { return cross_entropy(model(x), labels); });
///     optimizer.step();
///
/// Given optimizers with the same options, the copies keep the same bits.
class DataParallel {
 public:
  /// Copies the parameters and buffers of rank 0 to every rank, except those of sharded tables.
  /// Every rank must call it.
  DataParallel(ProcessGroup group, const nn::Module& model,
               const DataParallelOptions& options = {});
  /// Copies the given parameters of rank 0 to every rank, for a model that is not a Module.
  DataParallel(ProcessGroup group, std::vector<Tensor> parameters,
               const DataParallelOptions& options = {});

  /// Adds the gradient of the mean of the ranks' losses to each parameter's Tensor::grad(). Buckets
  /// of gradients are all-reduced while backward is still running. A rank need not use every
  /// parameter. Afterwards the buffers get rank 0's values.
  ///
  /// If backward throws on any rank, it throws on all, and no replicated parameter's gradient has
  /// changed.
  void backward(const Tensor& loss) const;
  /// Calls `compute_loss` and runs backward on its result, so that an error in the forward pass
  /// also reaches every rank.
  void backward(const std::function<Tensor()>& compute_loss) const;

 private:
  void broadcast_all(const std::vector<Tensor>& tensors) const;

  ProcessGroup group_;
  std::vector<Tensor> parameters_;
  std::vector<Tensor> buffers_;
  DataParallelOptions options_;
};

}  // namespace lacuna::distributed
