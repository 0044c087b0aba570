#include "lacuna/train/distributed/data_parallel.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "lacuna/engine/leaf.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/train/distributed/internal/communicator.h"
#include "lacuna/train/distributed/internal/reducer.h"

namespace lacuna::distributed {
namespace {

std::vector<Tensor> without_shares(std::vector<Tensor> tensors) {
  std::erase_if(tensors, [](const Tensor& x) {
    return x.defined() && value_of("DataParallel", x).stored().share();
  });
  return tensors;
}

}  // namespace

DataParallel::DataParallel(ProcessGroup group, const nn::Module& model,
                           const DataParallelOptions& options)
    : DataParallel(std::move(group), model.parameters(), options) {
  buffers_ = without_shares(model.buffers());
  broadcast_all(buffers_);
}

DataParallel::DataParallel(ProcessGroup group, std::vector<Tensor> parameters,
                           const DataParallelOptions& options)
    : group_(std::move(group)),
      parameters_(without_shares(std::move(parameters))),
      options_(options) {
  communicator_of(group_).agree("DataParallel", [&] {
    std::set<const engine::Value*> seen;
    for (size_t i = 0; i < parameters_.size(); ++i) {
      if (!seen.insert(&value_of("DataParallel", parameters_[i])).second ||
          !parameters_[i].is_leaf()) {
        fail("DataParallel", "parameter ", i, " is given twice, or is not a leaf");
      }
      if (const engine::Leaf* leaf = leaf_of(parameters_[i]);
          leaf && leaf->assigns_own_rows && group_.size() > 1) {
        fail("DataParallel", "parameter ", i,
             " belongs to a HashEmbedding, whose ids have other rows on each rank; hash the ids "
             "into a sharded table instead");
      }
    }
    return Intent{"buckets of " + std::to_string(options.bucket_bytes) + " bytes"};
  });
  broadcast_all(parameters_);
}

void DataParallel::broadcast_all(const std::vector<Tensor>& tensors) const {
  communicator_of(group_).agree(
      "DataParallel", [&] { return Intent{std::to_string(tensors.size()) + " tensors"}; });
  for (const Tensor& x : tensors) group_.broadcast(x);
}

void DataParallel::backward(const Tensor& loss) const {
  backward([&] { return loss; });
}

void DataParallel::backward(const std::function<Tensor()>& compute_loss) const {
  Communicator& communicator = communicator_of(group_);
  Tensor loss;
  std::vector<Tensor> learned;
  std::unique_ptr<Reducer> reducer;
  communicator.agree("backward", [&] {
    loss = compute_loss();
    std::ranges::copy_if(parameters_, std::back_inserter(learned), &Tensor::requires_grad);
    reducer = std::make_unique<Reducer>(communicator, learned, options_.bucket_bytes);
    // Parameters may have been frozen or converted since the last pass.
    std::string shapes;
    for (const Tensor& each : parameters_)
      shapes += each.requires_grad()
                    ? describe("backward", Tensor(value_of("backward", each).stored()))
                    : "frozen";
    return Intent{std::to_string(learned.size()) + " parameters to learn, of kind " +
                  std::to_string(std::hash<std::string>()(shapes))};
  });

  try {
    communicator.agree("the end of backward", [&] {
      loss.backward();
      return Intent();
    });
  } catch (const SharedError&) {
    reducer->finish();  // so that no message is left under way
    throw;
  }

  std::vector<engine::Leaf::Contribution> means;
  for (size_t i = 0; Tensor& mean : reducer->finish()) {
    if (mean.defined()) means.push_back({leaf_of(learned[i]), std::move(mean)});
    ++i;
  }
  const NoGradGuard no_grad;
  engine::Leaf::commit(means);
  for (const Tensor& buffer : buffers_) group_.broadcast(buffer);
}

}  // namespace lacuna::distributed
