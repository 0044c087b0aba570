#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "lacuna/engine/hooks.h"
#include "lacuna/engine/leaf.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/train/distributed/internal/summation.h"

namespace lacuna::distributed {

/// For one backward pass, takes each parameter's gradient from the engine as soon as it is
/// complete, and starts to sum a bucket of them as soon as that is full.
class Reducer : Scoped {
 public:
  /// The parameters are distinct, and require gradients.
  Reducer(Communicator& communicator, const std::vector<Tensor>& parameters, int64_t bucket_bytes);

  /// Sends what is left, and waits. It returns the mean gradient of each parameter, undefined where
  /// no rank has one.
  std::vector<Tensor> finish();

 private:
  class Hook : Scoped {
   public:
    Hook(Tensor parameter, std::function<engine::Variable(engine::Variable)> run);
    ~Hook() { leaf_of(parameter_)->hooks().remove(id_); }

   private:
    Tensor parameter_;
    unsigned id_;
  };

  struct Bucket {
    std::vector<size_t> members;
    std::vector<Summation::Term> terms;
    size_t arrived = 0;
    std::optional<Summation> sum;
  };

  void take(size_t bucket, size_t place, const Tensor& grad);
  void start(size_t bucket);
  bool advance();

  Communicator& communicator_;
  const std::vector<Tensor>& parameters_;
  std::vector<Stream> streams_;  // the caller's, on which all sums are made
  std::deque<Bucket> buckets_;
  std::deque<Hook> hooks_;
};

}  // namespace lacuna::distributed
