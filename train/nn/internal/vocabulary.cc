#include "lacuna/train/nn/internal/vocabulary.h"

#include <algorithm>

#include "lacuna/autograd/ops/factories.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/copy.h"

namespace lacuna::nn {
namespace {

void reserve_more(std::vector<int64_t>& numbers, size_t count) {
  if (numbers.size() + count > numbers.capacity())
    numbers.reserve(numbers.size() + std::max(count, numbers.size() / 2));
}

std::vector<int64_t> take_numbers(StateLoad& load, const std::string& name) {
  const Tensor found = load.take(name);
  if (!found.defined()) return {};
  if (found.dim() != 1 || found.dtype() != kLong || found.is_sparse() || found.is_meta()) {
    load.report(name, "is not a dense Long vector");
    return {};
  }
  const DenseTensor host = dense::contiguous(dense::to_device(dense_of(name, found), kCPU));
  return {host.data<int64_t>(), host.data<int64_t>() + host.numel()};
}

// Returns whether the ids are distinct.
bool add_all(IdIndex& index, const std::vector<int64_t>& ids) {
  index.make_room(std::ssize(ids));
  return std::ranges::all_of(
      ids, [&](int64_t id) { return index.find(id) == IdIndex::kAbsent && index.add(id) >= 0; });
}

}  // namespace

void Vocabulary::Tally::make_room(int64_t count) {
  index.make_room(count);
  reserve_more(counts, count);
}

int64_t Vocabulary::Tally::count_of(int64_t id) const {
  const int64_t number = index.find(id);
  return number == IdIndex::kAbsent ? 0 : counts[number];
}

int64_t Vocabulary::Tally::add(int64_t id, int64_t count) {
  int64_t number = index.find(id);
  if (number == IdIndex::kAbsent) {
    number = index.add(id);
    counts.push_back(0);
  }
  counts[number] += count;
  return number;
}

void Vocabulary::Tally::erase(int64_t id) {
  const int64_t number = index.find(id);
  if (number == IdIndex::kAbsent) return;
  index.erase(number);
  counts[number] = counts.back();
  counts.pop_back();
}

std::vector<int64_t> Vocabulary::see(std::span<const int64_t> ids,
                                     const std::function<void(const Admission&)>& prepare) {
  std::vector<int64_t> rows = rows_.find(ids);
  Tally unknown;
  unknown.make_room(std::ranges::count(rows, IdIndex::kAbsent));
  for (size_t i = 0; i < ids.size(); ++i) {
    if (rows[i] == IdIndex::kAbsent) unknown.add(ids[i], 1);
  }
  Admission admission;
  for (int64_t i = 0; const int64_t id : unknown.index.ids()) {
    if (unknown.counts[i++] >= min_count_ - waiting_.count_of(id)) admission.ids.push_back(id);
  }
  const int64_t admitted = std::ssize(admission.ids);
  if (max_rows_ > 0 && std::ssize(ids) > max_rows_) check_room(rows, admitted);

  note_uses(rows);  // which keeps the rows of this batch from being evicted
  waiting_.make_room(unknown.index.size() - admitted);
  if (admitted > 0) {
    assign_rows(admission);
    prepare(admission);
  }

  // Nothing below allocates.
  for (int64_t i = 0; i < admitted; ++i) {
    const int64_t id = admission.ids[i];
    rows_.prefetch(admission.ids[smaller(i + 16, admitted - 1)]);
    i < admission.evictions ? rows_.replace(admission.rows[i], id) : void(rows_.add(id));
    waiting_.erase(id);
    unknown.counts[unknown.index.find(id)] = 0;
  }
  for (int64_t i = 0; i < unknown.index.size(); ++i) {
    if (unknown.counts[i] > 0) waiting_.add(unknown.index.ids()[i], unknown.counts[i]);
  }
  // A table of bounded size must not count rare ids without bound.
  if (max_rows_ > 0 && waiting_.index.size() / 4 > larger(max_rows_, 1 << 14)) {
    while (waiting_.index.size() > 0) waiting_.erase(waiting_.index.ids().back());
  }
  if (admitted == 0) return rows;
  for (size_t i = 0; i < ids.size(); ++i) {
    if (rows[i] == IdIndex::kAbsent) rows[i] = rows_.find(ids[i]);
  }
  if (max_rows_ > 0) last_uses_.resize(rows_.size());
  note_uses(rows);
  return rows;
}

void Vocabulary::check_room(std::vector<int64_t> rows, int64_t admitted) const {
  std::erase(rows, IdIndex::kAbsent);
  std::ranges::sort(rows);
  const int64_t needed = admitted + (std::ranges::unique(rows).begin() - rows.begin());
  if (needed > max_rows_)
    fail("HashEmbedding", "one lookup needs ", needed, " rows, but max_rows is ", max_rows_);
}

void Vocabulary::note_uses(std::span<const int64_t> rows) {
  if (max_rows_ == 0) return;
  for (const int64_t row : rows) {
    if (row != IdIndex::kAbsent) last_uses_[row] = ++clock_;
  }
}

void Vocabulary::assign_rows(Admission& admission) {
  const int64_t count = std::ssize(admission.ids);
  const int64_t added = max_rows_ > 0 ? smaller(count, max_rows_ - rows_.size()) : count;
  rows_.make_room(added);
  if (max_rows_ > 0) reserve_more(last_uses_, added);
  admission.evictions = count - added;
  admission.rows.reserve(count);
  for (int64_t i = 0; i < admission.evictions; ++i)
    admission.rows.push_back(take_least_recently_used());
  std::ranges::sort(admission.rows);
  for (int64_t i = 0; i < added; ++i) admission.rows.push_back(rows_.size() + i);
}

// One pass finds the oldest eighth of the rows. Those that have not been used since are still the
// oldest, so a use need not move its row in any list.
int64_t Vocabulary::take_least_recently_used() {
  while (true) {
    if (oldest_.empty()) {
      std::vector<std::pair<int64_t, int64_t>> all(last_uses_.size());
      for (size_t row = 0; row < all.size(); ++row) all[row] = {last_uses_[row], row};
      const auto cut = all.end() - ceil_div(std::ssize(all), 8);
      std::ranges::nth_element(all, cut, std::greater());
      std::sort(cut, all.end(), std::greater());
      oldest_.assign(cut, all.end());
    }
    const auto [last_use, row] = oldest_.back();
    oldest_.pop_back();
    if (last_uses_[row] != last_use) continue;
    last_uses_[row] = ++clock_;
    return row;
  }
}

void Vocabulary::write_state(const std::string& prefix, StateDict& state) const {
  const TensorOptions longs = dtype(kLong).device(kCPU);
  state[prefix + "ids"] = tensor(rows_.ids(), longs);
  state[prefix + "last_uses"] = tensor(last_uses_, longs);
  state[prefix + "waiting_ids"] = tensor(waiting_.index.ids(), longs);
  state[prefix + "waiting_counts"] = tensor(waiting_.counts, longs);
}

std::optional<Vocabulary> Vocabulary::read_state(const std::string& prefix, StateLoad& load) const {
  const auto refuse = [&](const char* name, const std::string& problem) {
    load.report(prefix + name, problem);
    return std::nullopt;
  };
  Vocabulary saved(max_rows_, min_count_);
  const std::vector ids = take_numbers(load, prefix + "ids");
  const std::vector waiting = take_numbers(load, prefix + "waiting_ids");
  saved.waiting_.counts = take_numbers(load, prefix + "waiting_counts");
  saved.last_uses_ = take_numbers(load, prefix + "last_uses");
  if (!add_all(saved.rows_, ids)) return refuse("ids", "has an id twice");
  if (max_rows_ > 0 && std::ssize(ids) > max_rows_)
    return refuse("ids", to_text("has ", ids.size(), " ids, but max_rows is ", max_rows_));
  if (!add_all(saved.waiting_.index, waiting) || waiting.size() != saved.waiting_.counts.size())
    return refuse("waiting_ids", "has an id twice, or does not match its counts");

  // A table that was saved without max_rows has no last uses, so its first rows go first.
  saved.last_uses_.resize(max_rows_ > 0 ? ids.size() : 0);
  for (const int64_t last_use : saved.last_uses_) saved.clock_ = larger(saved.clock_, last_use);
  if (saved.clock_ > INT64_MAX / 2) return refuse("last_uses", "holds a number that is too large");
  return saved;
}

}  // namespace lacuna::nn
