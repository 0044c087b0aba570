#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "lacuna/train/distributed/distributed.h"
#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna::distributed {

/// A model with each kind of parameter, whose tables are sharded if it is given a group. Its start
/// and its batches do not depend on that.
class Net : public nn::Module {
 public:
  explicit Net(const std::optional<ProcessGroup>& group = {});

  /// The mean loss over this rank's part of a step's batch.
  Tensor loss(int64_t step) const;

  /// Every parameter, with sharded ones whole.
  std::vector<Tensor> whole_parameters() const;

 private:
  std::optional<ProcessGroup> group_;
  std::shared_ptr<nn::Layer> items_;
  std::shared_ptr<nn::Layer> bags_;
  std::shared_ptr<nn::Embedding> copied_;
  std::shared_ptr<nn::Sequential> head_;
  Tensor rare_;
};

struct Trainer {
  explicit Trainer(const std::optional<ProcessGroup>& group = {},
                   const DataParallelOptions& options = {});

  /// Returns this rank's loss.
  Tensor step();

  Net net;
  optim::Adam optimizer;
  std::unique_ptr<DataParallel> replicas;
  std::unique_ptr<ShardedCheckpoint> checkpoint;
  int64_t steps = 0;
};

/// Collective. Expects the weights that one process has after as many steps.
void expect_as_one_process(const Trainer& run);

}  // namespace lacuna::distributed
