#include "lacuna/train/data/data_loader.h"

#include <cstdlib>
#include <string_view>

#include "lacuna/autograd/internal/thread_generator.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/random.h"
#include "lacuna/tensor/kernels/hashing.h"
#include "lacuna/tensor/runtime/stream.h"
#include "lacuna/train/data/internal/prefetcher.h"

namespace lacuna::data {

// The rest of an epoch. Each step takes `batch_size` examples for each rank, and deals them in
// turn.
class DataLoaderBase::Pass {
 public:
  explicit Pass(const DataLoaderBase& loader)
      : place(loader.place_),
        start_(loader.place_),
        options_(loader.options_),
        prepare_(loader.prepare_),
        key_(fn::hash(start_.seed, start_.epoch)),
        order_(options_.shuffle ? randperm(loader.examples_, Generator(key_), kCPU)
                                : arange(loader.examples_, kCPU)),
        prefetcher_(loader.batches_from(start_.position), options_.workers,
                    [this](int64_t step) { return make(step); }) {}

  AnyBatch take() {
    AnyBatch batch = prefetcher_.take();
    place.position = end_of_step(place.position);
    return batch;
  }

  Place place;

 private:
  int64_t stride() const { return options_.batch_size * options_.ranks; }
  int64_t end_of_step(int64_t first) const {
    return first + smaller(stride(), order_.numel() - first);
  }

  AnyBatch make(int64_t step) const {
    const int64_t first = start_.position + step * stride();
    const int64_t own = (first + options_.rank) % order_.numel();
    const Tensor numbers = order_.slice(
        0, own, own == first + options_.rank ? end_of_step(first) : own + 1, options_.ranks);

    const Generator generator(fn::hash(key_, first + options_.rank));
    const ScopedValue<const Generator*> own_generator(internal::thread_generator, &generator);
    const DefaultDeviceGuard device(stream_.device());
    const StreamGuard stream(stream_);
    const AutoGradMode mode(records_);
    return prepare_(numbers.clone().to(stream_.device()));
  }

  Place start_;
  DataLoaderOptions options_;
  Prepare prepare_;
  Stream stream_ = current_stream(resolve(default_device()));
  bool records_ = GradMode::is_enabled();
  uint64_t key_;
  Tensor order_;
  Prefetcher prefetcher_;  // last, since its threads use the others
};

DataLoaderBase::DataLoaderBase(int64_t examples, const DataLoaderOptions& options, Prepare prepare)
    : examples_(examples), options_(options), prepare_(std::move(prepare)) {
  constexpr std::string_view kOp = "DataLoader";
  if (examples < 0) fail(kOp, "the number of examples must not be negative, but is ", examples);
  if (options.batch_size < 1)
    fail(kOp, "the batch size must be positive, not ", options.batch_size);
  if (options.rank < 0 || options.rank >= options.ranks)
    fail(kOp, "there is no rank ", options.rank, " among ", options.ranks);
  if (options.workers < 0)
    fail(kOp, "the number of workers must not be negative, but is ", options.workers);
  checked_numel(kOp, {options.batch_size, options.ranks});
  place_.seed = options.seed || options.ranks > 1 ? options.seed.value_or(0)
                                                  : randint(INT64_MAX, {}, kCPU).item<uint64_t>();
}

int64_t DataLoaderBase::batches_from(int64_t position) const {
  const auto [whole, rest] = std::div(examples_ - position, options_.batch_size * options_.ranks);
  return whole + (rest > 0 && !options_.drop_last);
}

DataLoaderBase::AnyBatch DataLoaderBase::next(std::shared_ptr<Pass>& pass) {
  // Until a batch has come, there is no pass: one that has thrown cannot go on.
  std::shared_ptr<Pass> current = std::move(pass);
  if (batches_from(place_.position) == 0) {
    place_ = {place_.seed, place_.epoch + 1, 0};
    return nullptr;
  }
  if (!current || current->place != place_) {
    current = nullptr;
    current = std::make_shared<Pass>(*this);
  }
  AnyBatch batch = current->take();
  place_ = current->place;
  pass = std::move(current);
  return batch;
}

void DataLoaderBase::write_state(const std::string& prefix, StateDict& state) const {
  state[prefix + "examples"] = tensor(examples_, kCPU);
  state[prefix + "seed"] = tensor(static_cast<int64_t>(place_.seed), kCPU);
  state[prefix + "epoch"] = tensor(place_.epoch, kCPU);
  state[prefix + "position"] = tensor(place_.position, kCPU);
}

void DataLoaderBase::read_state(const std::string& prefix, StateLoad& load) {
  if (const int64_t saved = load.try_take_count(prefix + "examples").value_or(examples_);
      saved != examples_)
    load.report(prefix + "examples", to_text("is ", saved, ", but the loader has ", examples_));
  const Tensor seed = load.take_like(prefix + "seed", tensor(0, kCPU));
  const Place saved = {seed.defined() ? static_cast<uint64_t>(seed.item<int64_t>()) : place_.seed,
                       load.try_take_count(prefix + "epoch").value_or(place_.epoch),
                       load.try_take_count(prefix + "position").value_or(place_.position)};
  if (saved.position > examples_)
    load.report(prefix + "position",
                to_text("is ", saved.position, ", which is beyond the examples"));
  load.on_success([this, saved] { place_ = saved; });
}

}  // namespace lacuna::data
