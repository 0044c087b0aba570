#include "lacuna/train/distributed/internal/reducer.h"

#include <algorithm>
#include <functional>
#include <list>
#include <memory>
#include <thread>
#include <utility>

#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/support/integers.h"

namespace lacuna::distributed {

Reducer::Hook::Hook(Tensor parameter, std::function<engine::Variable(engine::Variable)> run)
    : parameter_(std::move(parameter)),
      id_(leaf_of(parameter_)
              ->hooks()
              .add({0, std::make_shared<decltype(run)>(std::move(run)),
                    /*takes_sparse_gradients=*/true})) {}

Reducer::Reducer(Communicator& communicator, const std::vector<Tensor>& parameters,
                 int64_t bucket_bytes)
    : communicator_(communicator), parameters_(parameters) {
  // Backward tends to reach the last parameters first.
  int64_t room = 0;
  for (size_t i = parameters.size(); i-- > 0;) {
    // A sparse parameter has one pattern on all ranks, so only its values are summed.
    const DenseTensor& stored = value_of("backward", parameters[i]).stored();
    const int64_t bytes = stored.numel() * element_size(stored.dtype());
    if (buckets_.empty() || bytes > room) {
      buckets_.emplace_back();
      room = bucket_bytes;
    }
    room -= bytes;
    Bucket& bucket = buckets_.back();
    hooks_.emplace_back(parameters[i], [this, number = buckets_.size() - 1,
                                        place = bucket.members.size()](const Tensor& grad) {
      take(number, place, grad);
      return engine::Variable();
    });
    if (const Stream stream = current_stream(stored.device());
        !std::ranges::contains(streams_, stream))
      streams_.push_back(stream);
    bucket.members.push_back(i);
    bucket.terms.push_back(
        {{}, stored.sizes().dims(), stored.dtype(), stored.device(), smaller(stored.dim(), 1)});
  }
}

void Reducer::take(size_t bucket, size_t place, const Tensor& grad) {
  Bucket& own = buckets_[bucket];
  const size_t parameter = own.members[place];
  if (own.sum || own.terms[place].value.defined())
    fail("backward", "parameter ", parameter, " has a gradient from a second pass inside this one");
  own.terms[place].value =
      parameters_[parameter].is_sparse() ? Tensor(sparse_of("backward", grad).values()) : grad;
  const Stream producer = current_stream(grad.device());
  std::ranges::find(streams_, grad.device(), &Stream::device)->wait(producer);
  if (++own.arrived == own.members.size()) start(bucket);
  advance();
}

// Each bucket has a tag of its own, so ranks may fill them in different orders.
void Reducer::start(size_t bucket) {
  Bucket& own = buckets_[bucket];
  own.sum.emplace(communicator_, static_cast<int>(bucket + 1), std::move(own.terms),
                  communicator_.size());
}

bool Reducer::advance() {
  std::list<StreamGuard> guards;
  for (const Stream stream : streams_) guards.emplace_front(stream);
  bool are_done = true;
  for (Bucket& bucket : buckets_) are_done &= bucket.sum && bucket.sum->advance();
  return are_done;
}

std::vector<Tensor> Reducer::finish() {
  for (size_t bucket = 0; bucket < buckets_.size(); ++bucket) {
    if (!buckets_[bucket].sum) start(bucket);
  }
  while (!advance()) std::this_thread::yield();

  std::vector<Tensor> means(parameters_.size());
  for (Bucket& bucket : buckets_) {
    std::vector<Tensor> sums =
        bucket.sum->take_sums();  // NOLINT(bugprone-unchecked-optional-access): all have started
    for (size_t place = 0; place < sums.size(); ++place) {
      const Tensor& parameter = parameters_[bucket.members[place]];
      const bool has_pattern = parameter.is_sparse() && sums[place].defined();
      means[bucket.members[place]] =
          has_pattern ? parameter.with_values(sums[place]) : std::move(sums[place]);
    }
  }
  return means;
}

}  // namespace lacuna::distributed
