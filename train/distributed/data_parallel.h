#pragma once

#include <functional>
#include <vector>

#include "lacuna/train/distributed/process_group.h"
#include "lacuna/train/nn/module.h"

namespace lacuna::distributed {

struct DataParallelOptions {
  /// Gradients travel together until they are about this large. Smaller buckets start sooner, and
  /// make more messages.
  int64_t bucket_bytes = int64_t{4} << 20;
};

/// Trains copies of a model, each on its rank's part of a batch:
///
///   DataParallel replicas(group, model);
///   optimizer.zero_grad();
///   replicas.backward([&] { return cross_entropy(model(x), labels); });
///   optimizer.step();
///
/// Given optimizers with the same options, the copies keep the same bits.
class DataParallel {
 public:
  /// Gives every rank the parameters and buffers of rank 0, other than those of sharded tables.
  DataParallel(ProcessGroup group, const nn::Module& model,
               const DataParallelOptions& options = {});
  /// The same for parameters alone.
  DataParallel(ProcessGroup group, std::vector<Tensor> parameters,
               const DataParallelOptions& options = {});

  /// Adds the gradient of the mean of the ranks' losses to each parameter's grad(), summing buckets
  /// of them while backward goes on. A rank need not use every parameter. Buffers then get rank 0's
  /// values.
  ///
  /// If backward throws on any rank, it throws on all, and no copied parameter's gradient has
  /// changed.
  void backward(const Tensor& loss) const;
  /// The same, where an error in computing the loss reaches every rank too.
  void backward(const std::function<Tensor()>& compute_loss) const;

 private:
  void broadcast_all(const std::vector<Tensor>& tensors) const;

  ProcessGroup group_;
  std::vector<Tensor> parameters_;
  std::vector<Tensor> buffers_;
  DataParallelOptions options_;
};

}  // namespace lacuna::distributed
