#include "lacuna/tensor/dense/deferred_updates.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/launch.h"
#include "lacuna/tensor/runtime/cuda/control_words.h"

namespace lacuna::dense {
namespace {

// Each step visits every gap, and each `capacity` steps every element is settled. The square root
// balances the two costs, and the number of rows limits the memory to a few bytes for each.
int64_t gap_capacity(const DenseTensor& table) {
  const auto balanced = static_cast<int64_t>(std::sqrt(static_cast<double>(table.numel())));
  return larger(smaller(balanced, table.size(0) / 64), 64);
}

}  // namespace

DeferredUpdates::DeferredUpdates(DenseTensor table, std::span<const DenseTensor> states)
    : device_(table.device()),
      table_(table.without_settling()),
      stamps_(zeros(table.size(0), kInt, device_)),
      last_stream_(current_stream(device_)) {
  for (const DenseTensor& state : states) states_.push_back(state.without_settling());
  visit_floating_dtype(compute_dtype(table.dtype()), [&]<class T>(T) {
    gaps_ = DenseTensor::empty({gap_capacity(table), sizeof(fn::Gap<T>)}, kByte, device_);
    moving_runs_.emplace<std::vector<fn::IdleRun<T>>>().reserve(gaps_.size(0));
  });
}

bool DeferredUpdates::serves(const DenseTensor& table, std::span<const DenseTensor> states) const {
  const auto is_same = [](const DenseTensor& a, const DenseTensor& b) {
    return a.storage() == b.storage() && a.sizes() == b.sizes() && a.dtype() == b.dtype();
  };
  return is_same(table, table_) && std::ranges::equal(states, states_, is_same);
}

void DeferredUpdates::begin_step(const fn::IdleStep& step, const DenseTensor& rows,
                                 uint32_t rounding_seed) {
  // Another optimizer may have deferred its own steps since.
  const auto claim = [this](const DenseTensor& x) {
    if (x.storage()->deferred_work() == this) return;
    x.storage()->settle();
    x.storage()->defer(Ref<DeferredWork>(this));
  };
  claim(table_);
  std::ranges::for_each(states_, claim);

  const std::scoped_lock lock(mutex_);
  if (now_ == gaps_.size(0) || !extend_moving_runs(step)) {
    settle_all();
    extend_moving_runs(step);
  }
  last_step_ = step;
  const uint32_t now = now_;
  settle_rows(rows, 0, now + 1);
  const Launch launch("update", device_);
  visit_floating_dtype(compute_dtype(table_.dtype()), [&]<class T>(T) {
    launch->for_each(now + 1, fn::ExtendGap<T>{launch.write(gaps_).as<fn::Gap<T>>(), now, step,
                                               device_.is_cuda() ? cuda::error_word() : nullptr});
  });
  rounding_seed_ = rounding_seed;
  now_ = now + 1;
}

// Returns whether every series has room for the step.
bool DeferredUpdates::extend_moving_runs(const fn::IdleStep& step) {
  if (step.eps == 0) return true;
  return std::visit(
      [&]<class Run>(std::vector<Run>& runs) {
        std::erase_if(runs, [](const Run& run) { return !run.is_moving(); });
        runs.emplace_back();
        return std::ranges::all_of(
            runs, [&](Run& run) { return run.extend(step).terms <= Run::kMostTerms; });
      },
      moving_runs_);
}

void DeferredUpdates::settle() {
  if (now_ == 0 && !device_.is_cuda()) return;
  const std::scoped_lock lock(mutex_);
  settle_all();
}

DenseTensor DeferredUpdates::with_rows_settled(const DenseTensor& x, const DenseTensor& index) {
  auto* self = dynamic_cast<DeferredUpdates*>(x.storage()->deferred_work());
  if (!self || !index.defined() || x.numel() == 0 || index.numel() >= x.size(0)) return x;
  const std::scoped_lock lock(self->mutex_);
  if (self->now_ == 0) return x;
  const int64_t width = self->width();
  const int64_t row_extent = strided_extent(x.sizes().slice(1), x.strides().slice(1));
  if (x.storage()->nbytes() != self->table_.numel() * element_size(x.dtype()) ||
      x.stride(0) != width || x.storage_offset() % width + row_extent > width)
    return x;
  self->settle_rows(index, x.storage_offset() / width, self->now_);
  return x.without_settling();
}

void DeferredUpdates::close() noexcept {
  const std::scoped_lock lock(mutex_);
  try {
    settle_all();
  } catch (const std::exception&) {  // CUDA has failed or shut down
    now_ = 0;
  }
  table_ = stamps_ = gaps_ = {};
  states_.clear();
  moving_runs_ = {};
}

void DeferredUpdates::settle_all() {
  if (now_ == 0) return await_last_settling();
  settle_rows({}, 0, 0);
  std::visit([](auto& runs) { runs.clear(); }, moving_runs_);
  now_ = 0;
}

// An undefined index stands for all rows.
void DeferredUpdates::settle_rows(const DenseTensor& rows, int64_t first_row, uint32_t new_stamp) {
  const Launch launch("update", device_);
  // A reader does not know that it writes, so it cannot be asked to order the streams.
  table_.storage()->order_after_users();
  for (const DenseTensor& state : states_) state.storage()->order_after_users();
  last_stream_ = current_stream(device_);
  ordered_streams_ = 0;

  const int64_t listed = rows.defined() ? rows.numel() : table_.size(0);
  if (listed == 0) return;
  SettleArgs args = {.parameter = launch.write(table_),
                     .states = {},
                     .gaps = launch.read(gaps_).data,
                     .stamps = launch.write(stamps_).as<uint32_t>(),
                     .now = now_,
                     .new_stamp = new_stamp,
                     .listed_rows = launch.read(rows),
                     .listed = listed,
                     .first_row = first_row,
                     .rows = table_.size(0),
                     .width = width(),
                     .rounding_seed = is_half_type(table_.dtype()) ? rounding_seed_ : 0};
  for (int s = 0; s < fn::kMaxStates; ++s) {
    if (last_step_.states[s] >= 0) args.states[s] = launch.write(states_[last_step_.states[s]]);
  }
  launch->settle(args);
}

void DeferredUpdates::await_last_settling() {
  const Stream stream = current_stream(device_);
  const uint64_t bit = uint64_t{1} << stream.id();
  if ((ordered_streams_ & bit) == 0) stream.wait(last_stream_);
  ordered_streams_ |= bit;
}

}  // namespace lacuna::dense
