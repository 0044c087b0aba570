#include "lacuna/train/data/internal/id_index.h"

#include <utility>

#include "lacuna/tensor/kernels/hashing.h"
#include "lacuna/tensor/runtime/error.h"
#include "lacuna/tensor/runtime/host/thread_pool.h"

namespace lacuna::data {
namespace {

uint32_t hash_of(int64_t id) { return static_cast<uint32_t>(fn::hash(id, 0) >> 32); }

}  // namespace

// The slot of an id, or the empty one at which the search for it ends.
size_t IdIndex::place_of(int64_t id) const {
  const uint32_t hash = hash_of(id);
  size_t place = home_of(hash);
  while (slots_[place].number != kAbsent &&
         (slots_[place].hash != hash || ids_[slots_[place].number] != id))
    place = after(place);
  return place;
}

int64_t IdIndex::find(int64_t id) const { return slots_[place_of(id)].number; }

std::vector<int64_t> IdIndex::find(std::span<const int64_t> ids) const {
  constexpr int64_t kAhead = 16;
  std::vector<int64_t> numbers(ids.size());
  cpu::parallel_for(std::ssize(ids), cpu::grain_for(16), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      if (i + 2 * kAhead < end) prefetch(ids[i + 2 * kAhead]);
      if (i + kAhead < end)
        __builtin_prefetch(ids_.data() +
                           larger(slots_[home_of(hash_of(ids[i + kAhead]))].number, 0));
      numbers[i] = find(ids[i]);
    }
  });
  return numbers;
}

void IdIndex::prefetch(int64_t id) const { __builtin_prefetch(&slots_[home_of(hash_of(id))]); }

void IdIndex::make_room(int64_t count) {
  const int64_t needed = size() + count;
  if (needed > kMostIds) fail("ids", "one table or sample cannot have ", needed, " of them");
  if (std::cmp_greater(needed, ids_.capacity())) ids_.reserve(larger(needed, size() + size() / 2));
  // From a half to three quarters of the slots are in use.
  if (4 * needed <= 3 * (std::ssize(slots_) - 1)) return;
  for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * needed + 1))) {
    if (slot.number != kAbsent) insert(slot);
  }
}

void IdIndex::number(std::span<int64_t> ids, int64_t most_new) {
  constexpr size_t kAhead = 16;
  make_room(most_new);
  for (size_t i = 0; i < ids.size(); ++i) {
    if (i + kAhead < ids.size()) prefetch(ids[i + kAhead]);
    Slot& slot = slots_[place_of(ids[i])];
    if (slot.number == kAbsent) {
      slot = {hash_of(ids[i]), static_cast<int32_t>(size())};
      ids_.push_back(ids[i]);
    }
    ids[i] = slot.number;
  }
}

int64_t IdIndex::add(int64_t id) {
  make_room(1);
  insert({hash_of(id), static_cast<int32_t>(size())});
  ids_.push_back(id);
  return size() - 1;
}

void IdIndex::replace(int64_t number, int64_t id) {
  vacate(place_of(ids_[number]));
  insert({hash_of(id), static_cast<int32_t>(number)});
  ids_[number] = id;
}

void IdIndex::erase(int64_t number) {
  vacate(place_of(ids_[number]));
  if (number < size() - 1) slots_[place_of(ids_.back())].number = static_cast<int32_t>(number);
  ids_[number] = ids_.back();
  ids_.pop_back();
}

void IdIndex::insert(Slot slot) {
  size_t place = home_of(slot.hash);
  while (slots_[place].number != kAbsent) place = after(place);
  slots_[place] = slot;
}

// Backward-shift deletion: a later slot moves into the hole, unless its home is after the hole.
void IdIndex::vacate(size_t place) {
  const auto distance = [&](size_t from, size_t to) {
    return to >= from ? to - from : to + slots_.size() - from;
  };
  for (size_t next = after(place); slots_[next].number != kAbsent; next = after(next)) {
    if (distance(home_of(slots_[next].hash), next) >= distance(place, next))
      slots_[std::exchange(place, next)] = slots_[next];
  }
  slots_[place] = {};
}

}  // namespace lacuna::data
