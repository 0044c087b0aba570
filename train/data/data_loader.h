#pragma once

/// \file
/// Shuffled batches, prepared in the background.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "lacuna/train/state_dict.h"

namespace lacuna::data {

/// The options of DataLoader.
struct DataLoaderOptions {
  /// The number of examples in a batch, on each rank.
  int64_t batch_size = 1;
  /// Whether each epoch takes the examples in a new random order.
  bool shuffle = true;
  /// Whether to leave out the last batch of an epoch if it would be smaller.
  bool drop_last = false;
  /// The seed of the order and of each batch's random numbers. It must be the same on all ranks. By
  /// default it is drawn from default_generator(), or is 0 if there are several ranks.
  std::optional<uint64_t> seed = std::nullopt;
  /// This process's number among those that share the examples.
  int64_t rank = 0;
  /// The number of those processes. All get equally many batches. If fewer examples than ranks are
  /// left for the last batch, the ranks without one repeat an earlier example.
  int64_t ranks = 1;
  /// The number of threads that prepare batches, each at most two ahead. With 0, a batch is
  /// prepared when it is asked for.
  int64_t workers = 1;
};

/// The part of DataLoader that does not depend on the type of a batch: its place in the examples,
/// which a checkpoint saves.
class DataLoaderBase : public Stateful {
 public:
  /// Returns the number of batches in a whole epoch.
  int64_t size() const { return batches_from(0); }
  /// Returns the number of epochs that have been finished.
  int64_t epoch() const { return place_.epoch; }

  /// Adds the seed, the epoch and the number of examples given out in it to `state`. They are the
  /// same on all ranks.
  void write_state(const std::string& prefix, StateDict& state) const override;
  /// Arranges for `load` to restore them. The number of examples must be the same, but the batch
  /// size and the ranks may differ.
  void read_state(const std::string& prefix, StateLoad& load) override;

 protected:
  /// \cond INTERNAL
  using AnyBatch = std::shared_ptr<void>;
  using Prepare = std::function<AnyBatch(const Tensor&)>;
  class Pass;

  DataLoaderBase(int64_t examples, const DataLoaderOptions& options, Prepare prepare);

  // Returns null at the end of an epoch. It starts a pass if there is none for the loader's place.
  AnyBatch next(std::shared_ptr<Pass>& pass);
  /// \endcond

 private:
  struct Place {
    bool operator==(const Place&) const = default;

    uint64_t seed = 0;
    int64_t epoch = 0;
    int64_t position = 0;  // in the epoch's order
  };

  int64_t batches_from(int64_t position) const;

  int64_t examples_;
  DataLoaderOptions options_;
  Prepare prepare_;
  Place place_;
};

/// Turns the numbers of examples into batches. One loop over it is one epoch:
///
///     data::DataLoader loader(x.size(0), {.batch_size = 256}, [&](const Tensor& rows) {
///       return std::pair(x.index_select(0, rows), y.index_select(0, rows));
///     });
///     for (const auto& [inputs, labels] : loader) step(inputs, labels);
///
/// A loop starts after the last batch that was given out, so one that follows a `break`, an
/// exception or a checkpoint finishes that epoch. Threads run only during a loop. An exception from
/// preparing a batch is thrown where that batch was due, and the next loop tries it again.
template <class Batch = Tensor>
class DataLoader : public DataLoaderBase {
 public:
  /// Makes a loader of `examples` examples, whose batches are the results of `prepare`. That gets a
  /// Long vector of numbers below `examples`.
  ///
  /// It runs on a worker, with the default device, its stream and the grad mode that the loop began
  /// with, so it must not use tensors that the loop changes. It has a default_generator() of its
  /// own, whose numbers depend only on the seed, the rank and the batch's place.
  template <std::invocable<const Tensor&> Function>
  DataLoader(int64_t examples, const DataLoaderOptions& options, Function prepare)
      : DataLoaderBase(examples, options, [prepare = std::move(prepare)](const Tensor& numbers) {
          return std::make_shared<Batch>(prepare(numbers));
        }) {}

  /// Makes a loader whose batches are the numbers of the examples.
  DataLoader(int64_t examples, const DataLoaderOptions& options)
    requires std::same_as<Batch, Tensor>
      : DataLoader(examples, options, [](const Tensor& numbers) { return numbers; }) {}

  /// The end of an epoch.
  struct End {};

  /// An input iterator over batches. Destroying it stops the workers.
  class Iterator {
   public:
    /// The type of a batch.
    using value_type = Batch;
    /// The type of a distance.
    using difference_type = std::ptrdiff_t;

    /// Takes a loader's next batch.
    explicit Iterator(DataLoader& loader) : loader_(&loader) { ++*this; }

    /// Returns the current batch.
    Batch& operator*() const { return *static_cast<Batch*>(batch_.get()); }
    /// Waits for the next batch.
    Iterator& operator++() {
      batch_ = nullptr;
      batch_ = loader_->next(pass_);
      return *this;
    }
    /// Waits for the next batch.
    void operator++(int) { ++*this; }
    /// Whether the epoch is over.
    bool operator==(End /*end*/) const { return !batch_; }

   private:
    DataLoader* loader_;
    std::shared_ptr<Pass> pass_;
    AnyBatch batch_;
  };

  /// Starts the workers, and waits for the first batch.
  Iterator begin() { return Iterator(*this); }
  /// Returns the end of the epoch.
  End end() const { return {}; }
};

/// Deduces the type of a batch from the function that prepares it.
template <class Function>
DataLoader(int64_t, const DataLoaderOptions&, Function)
    -> DataLoader<std::decay_t<std::invoke_result_t<Function, const Tensor&>>>;

}  // namespace lacuna::data
