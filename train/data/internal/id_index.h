#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace lacuna::data {

/// Numbers distinct ids from 0, without gaps.
///
/// It is a hash table with linear probing, whose slots hold a number and the upper half of its id's
/// hash. So a probe reads an id only when it has almost surely found it, and growing reads none.
class IdIndex {
 public:
  static constexpr int64_t kAbsent = -1;
  static constexpr int64_t kMostIds = INT32_MAX;

  int64_t size() const { return std::ssize(ids_); }
  const std::vector<int64_t>& ids() const { return ids_; }

  int64_t find(int64_t id) const;
  /// The same for many ids, whose cache misses overlap.
  std::vector<int64_t> find(std::span<const int64_t> ids) const;

  /// After this, so many more ids can be added without allocating. It takes amortised constant time
  /// for each.
  void make_room(int64_t count);

  /// Gives an id the next number. If it has one already, find() may give either.
  int64_t add(int64_t id);
  /// Replaces each id by its number, adding those that are absent. At most `most_new` are.
  void number(std::span<int64_t> ids, int64_t most_new);
  /// Gives an existing number to an id that is absent.
  void replace(int64_t number, int64_t id);
  /// The last id takes over the number.
  void erase(int64_t number);

  /// Tells the processor that an id is about to be added.
  void prefetch(int64_t id) const;

 private:
  struct Slot {
    uint32_t hash = 0;
    int32_t number = kAbsent;
  };

  size_t home_of(uint32_t hash) const { return uint64_t{hash} * slots_.size() >> 32; }
  size_t after(size_t place) const { return place + 1 < slots_.size() ? place + 1 : 0; }
  size_t place_of(int64_t id) const;
  void insert(Slot slot);
  void vacate(size_t place);

  std::vector<int64_t> ids_;
  std::vector<Slot> slots_ = std::vector<Slot>(1);
};

}  // namespace lacuna::data
