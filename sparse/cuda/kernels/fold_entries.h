#pragma once

// The inner loop of SpMM, lookups and segment reductions: a team reduces entries of one row. Each
// lane has a pack of columns, so a dense row is one coalesced load. Each thread fetches the index
// and the weight of one entry, and shuffles hand them round.

#include <cmath>
#include <concepts>
#include <type_traits>

#include "lacuna/sparse/kernels/backend.h"
#include "lacuna/sparse/kernels/winners.h"
#include "lacuna/tensor/cuda/kernels/pack.h"
#include "lacuna/tensor/cuda/kernels/team.h"

namespace lacuna::cuda {

/// The numbers from `begin` to `end`, without those from `gap` to `gap + skipped`.
struct GappedRange {
  LACUNA_DEVICE int count() const { return static_cast<int>(end - begin - skipped); }
  LACUNA_DEVICE int64_t operator[](int i) const {
    return begin + i < gap ? begin + i : begin + i + skipped;
  }

  int64_t begin = 0;
  int64_t end = 0;
  int64_t gap = 0;
  int64_t skipped = 0;
};

/// Reduces with R. Index is int32_t if the columns and the bytes of a dense row fit that, and else
/// int64_t.
template <class R, class T, class Index>
class EntryFold {
 public:
  /// For the pack of the result's `row` that starts at `column`, which may be past the end.
  LACUNA_DEVICE EntryFold(const SpmmArgs& args, int64_t row, int64_t column)
      : args_(args), row_(row), column_(column) {}

  /// Returns the part of the result that this thread's way has.
  template <class Team>
  LACUNA_DEVICE Pack<T> over(const Team& team, const GappedRange& entries) const {
    if (team.lanes() == 1) return over_own(team, entries);
    if constexpr (std::same_as<R, fn::Sum>) {
      if (args_.dense.dtype == kDTypeOf<T> && (args_.width | args_.dense_stride) % kPackSize == 0 &&
          holds_packs(args_.dense.as<T>()))
        return over_shared<true>(team, entries);
    }
    return over_shared<false>(team, entries);
  }

 private:
  // This many dense rows are loaded before the first is used. A team has one lane, or at least as
  // many.
  static constexpr int kInFlight = 4;

  struct PlainEntry {
    Index dense_row;  // -1 if there is no entry
    T weight;
  };
  struct TaggedEntry {
    Index dense_row;
    T weight;
    T tag;
  };
  using Entry = std::conditional_t<fn::WinnerFold<R>, TaggedEntry, PlainEntry>;

  LACUNA_DEVICE Entry entry_at(int64_t k) const {
    const T* weights = args_.weights.as<T>();
    const int64_t place = args_.weight_order[k];
    Entry entry = {};
    entry.dense_row = args_.columns.at<Index>(k);
    entry.weight = weights ? weights[place] : T{1};
    if constexpr (fn::WinnerFold<R>) entry.tag = fn::entry_tag<T>(place);
    return entry;
  }

  LACUNA_DEVICE Pack<T> load(Input matrix, int64_t row) const {
    return load_pack(matrix.as<T>() + row * args_.width + column_, args_.width - column_);
  }

  LACUNA_DEVICE Pack<T> load_dense(int64_t row) const {
    const auto widened = [&]<class Stored>(Stored) {
      const Pack<Stored> x = load_pack(
          args_.dense.as<Stored>() + row * args_.dense_stride + column_, args_.width - column_);
      return pack_of([&](int e) { return static_cast<T>(x.at[e]); });
    };
    if constexpr (std::same_as<R, fn::Sum> && std::same_as<T, float>) {
      if (args_.dense.dtype == kHalf) return widened(Half());
      if (args_.dense.dtype == kBFloat16) return widened(BFloat16());
    }
    return widened(T());
  }

  LACUNA_DEVICE Pack<T> fold_in(const Pack<T>& total, const Entry& entry, const Pack<T>& x) const {
    if constexpr (fn::WinnerFold<R>) {
      const Pack<T> own = R::kReadsOwn ? load(args_.winners.own, row_) : x;
      const Pack<T> target = R::kReadsTarget ? load(args_.winners.target, entry.dense_row) : x;
      return pack_of([&](int e) {
        return R::apply(total.at[e],
                        R::term(entry.weight, entry.tag, x.at[e], own.at[e], target.at[e]));
      });
    } else if constexpr (std::same_as<R, fn::Sum> && std::floating_point<T>) {
      return pack_of([&](int e) { return std::fma(entry.weight, x.at[e], total.at[e]); });
    } else {
      return pack_of([&](int e) { return R::apply(total.at[e], entry.weight * x.at[e]); });
    }
  }

  // With one lane there is nothing to share.
  template <class Team>
  LACUNA_DEVICE Pack<T> over_own(const Team& team, const GappedRange& entries) const {
    Pack<T> total = repeated(R::template kIdentity<T>);
    for (int i = team.way(); i < entries.count(); i += team.ways()) {
      const Entry entry = entry_at(entries[i]);
      total = fold_in(total, entry, load_dense(entry.dense_row));
    }
    return total;
  }

  template <bool kWhole, class Team>
  LACUNA_DEVICE Pack<T> over_shared(const Team& team, const GappedRange& entries) const {
    // A lane past the end of whole packs repeats the first, which saves a test for each entry.
    const bool has_columns = kWhole || column_ < args_.width;
    const auto* own_column = reinterpret_cast<const std::byte*>(
        args_.dense.as<T>() + (column_ < args_.width ? column_ : 0));
    using Count = std::make_unsigned_t<Index>;
    const Count row_bytes = static_cast<Count>(args_.dense_stride) * Count{sizeof(T)};
    Pack<T> total = repeated(R::template kIdentity<T>);
    for (int left = entries.count(); team.anyone(left > 0);) {
      Entry own = {};
      own.dense_row = -1;
      if (const int i = team.lane() * team.ways() + team.way(); i < left)
        own = entry_at(entries[entries.count() - left + i]);
      int lane = 0;
      do {
        Entry batch[kInFlight];
        Pack<T> x[kInFlight];
        LACUNA_UNROLL
        for (int u = 0; u < kInFlight; ++u) {
          batch[u] = team.from_lane(own, lane + u);
          if constexpr (kWhole) {
            // Without an entry it loads row 0, which costs less than a test.
            const auto source = static_cast<Count>(batch[u].dense_row < 0 ? 0 : batch[u].dense_row);
            x[u] =
                load_whole(reinterpret_cast<const T*>(own_column + uint64_t{row_bytes} * source));
          } else if (has_columns && batch[u].dense_row >= 0) {
            x[u] = load_dense(batch[u].dense_row);
          }
        }
        LACUNA_UNROLL
        for (int u = 0; u < kInFlight; ++u) {
          if (has_columns && batch[u].dense_row >= 0) total = fold_in(total, batch[u], x[u]);
        }
        lane += kInFlight;
        left -= kInFlight * team.ways();
      } while (lane < team.lanes() && team.anyone(left > 0));
    }
    return total;
  }

  const SpmmArgs& args_;
  int64_t row_;
  int64_t column_;
};

/// The team for rows of this width and mean length.
inline TeamShape team_for_rows(int64_t width, int64_t length) {
  const int64_t lanes = width <= kPackSize ? 1 : larger(ceil_div(width, kPackSize), 4);
  return TeamShape::within_warp(lanes, larger(length / 2, 4) / lanes);
}

}  // namespace lacuna::cuda
