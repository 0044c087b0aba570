#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "lacuna/train/data/internal/id_index.h"
#include "lacuna/train/state_dict.h"

namespace lacuna::nn {

using data::IdIndex;

/// Decides which id has which row of a HashEmbedding: it counts ids, admits them and evicts them.
class Vocabulary {
 public:
  Vocabulary(int64_t max_rows, int64_t min_count) : max_rows_(max_rows), min_count_(min_count) {}

  const IdIndex& rows() const { return rows_; }
  int64_t max_rows() const { return max_rows_; }

  /// The ids that are getting a row. The first ones take those of evicted ids.
  struct Admission {
    std::vector<int64_t> ids;
    std::vector<int64_t> rows;  // ascending
    int64_t evictions = 0;
  };

  /// Takes note of a training batch, and returns each id's row or IdIndex::kAbsent. If any ids get
  /// one, `prepare` is called first; if that throws, none does.
  std::vector<int64_t> see(std::span<const int64_t> ids,
                           const std::function<void(const Admission&)>& prepare);

  void write_state(const std::string& prefix, StateDict& state) const;
  /// Returns the vocabulary that was saved, with this one's options, unless there is a problem.
  std::optional<Vocabulary> read_state(const std::string& prefix, StateLoad& load) const;

 private:
  // Distinct ids, and how often each was seen.
  struct Tally {
    void make_room(int64_t count);
    int64_t count_of(int64_t id) const;
    int64_t add(int64_t id, int64_t count);
    void erase(int64_t id);

    IdIndex index;
    std::vector<int64_t> counts;
  };

  void check_room(std::vector<int64_t> rows, int64_t admitted) const;
  void note_uses(std::span<const int64_t> rows);
  void assign_rows(Admission& admission);
  int64_t take_least_recently_used();

  int64_t max_rows_;
  int64_t min_count_;
  IdIndex rows_;
  Tally waiting_;  // the ids that have not been seen often enough

  // Only with max_rows.
  int64_t clock_ = 0;
  std::vector<int64_t> last_uses_;
  std::vector<std::pair<int64_t, int64_t>> oldest_;  // some last uses with their rows, newest first
};

}  // namespace lacuna::nn
