// SpMM is balanced by merge path (Merrill and Garland, 2016): each piece gets about the same number
// of rows plus entries, so that neither a few long rows nor many empty ones unbalance the threads.
// A long row is split across pieces, whose partial results are then combined in a fixed order; that
// also keeps its sum accurate.

#include "lacuna/sparse/cpu/backend.h"

#include <algorithm>

#include "lacuna/sparse/cpu/simd/loops.h"
#include "lacuna/tensor/cpu/dispatch.h"
#include "lacuna/tensor/runtime/host/scratch.h"
#include "lacuna/tensor/runtime/host/thread_pool.h"

namespace lacuna::cpu {
namespace {

// The length of a piece along the merge path. Short rows are never split, so a piece can hold up to
// twice this many entries. A small product gets shorter pieces, so that there are enough for the
// threads.
int64_t piece_length(const SpmmArgs& args) {
  constexpr int64_t kLongest = kMostSpanEntries / 2;
  return std::clamp(larger((args.rows + args.entries) / 32, kChunkWork / args.width), int64_t{16},
                    kLongest);
}

struct Cut {
  int64_t row;
  int64_t entry;
};

// Finds where a piece starts on the merge path, by binary search in the CSR offsets of `rows` rows
// from `earliest_row`. Only a row that is longer than a piece is split.
Cut start_of(const SpmmArgs& args, int64_t length, int64_t piece, int64_t earliest_row,
             int64_t rows) {
  if (piece == 0) return {0, 0};
  const int64_t distance = piece * length;
  const int64_t row =
      earliest_row + first_where(smaller(rows, args.rows - earliest_row), [&](int64_t i) {
        return args.offsets[earliest_row + i + 1] + earliest_row + i > distance;
      });
  const int64_t first = args.offsets[row];
  const bool is_long = row < args.rows && args.offsets[row + 1] - first > length;
  return {row, is_long ? larger(first, distance - row) : first};
}

template <class T>
class PiecewiseProduct {
 public:
  explicit PiecewiseProduct(const SpmmArgs& args, const Samples* samples = nullptr)
      : args_(args),
        samples_(samples),
        length_(piece_length(args)),
        pieces_(ceil_div(args.rows + args.entries, length_)),
        continued_rows_(pieces_),
        continuations_(pieces_ * args.width) {}

  void run() const {
    parallel_for(pieces_, larger(grain_for(length_ * (args_.width / 4 + 4)), pieces_ / 256),
                 [&](int64_t begin, int64_t end) {
                   Cut from = start_of(args_, length_, begin, 0, args_.rows);
                   for (int64_t piece = begin; piece < end; ++piece) {
                     const Cut to = start_of(args_, length_, piece + 1, from.row, length_);
                     run_piece(piece, from, to);
                     from = to;
                   }
                 });
    visit_fold(args_.fold, [&]<class R>(R) { fold_continuations<R>(); });
  }

 private:
  bool is_inside_row(Cut cut) const { return cut.entry > args_.offsets[cut.row]; }

  void run_piece(int64_t piece, Cut from, Cut to) const {
    continued_rows_[piece] = is_inside_row(from) ? from.row : -1;
    if (is_inside_row(from)) {
      run_rows({from.row, from.row + 1, from.entry, to.entry}, nullptr,
               &continuations_[piece * args_.width]);
      from = {from.row + 1, args_.offsets[from.row + 1]};
    }
    run_rows({from.row, to.row + is_inside_row(to), from.entry, to.entry},
             args_.start.data ? args_.start.as<T>() + from.row * args_.width : nullptr,
             args_.out.as<T>() + from.row * args_.out_stride);
  }

  void run_rows(const RowSpan& span, const T* start, T* out) const {
    dispatch<T>([&]<Isa I>() { spmm_rows<I>(args_, samples_, span, start, out); });
  }

  // The merge path's fix-up: the partial results of a split row are combined pairwise, and then
  // into the output row.
  template <class R>
  void fold_continuations() const {
    const int64_t width = args_.width;
    const auto fold_into = [&](T* total, int64_t piece) {
      const T* part = &continuations_[piece * width];
      for (int64_t j = 0; j < width; ++j) total[j] = R::apply(total[j], part[j]);
    };
    for (int64_t first = 0, end = 0; first < pieces_; first = end) {
      const int64_t row = continued_rows_[first];
      while (end < pieces_ && continued_rows_[end] == row) ++end;
      if (row < 0) continue;
      for (int64_t gap = 1; first + gap < end; gap *= 2) {
        for (int64_t piece = first; piece + gap < end; piece += 2 * gap) {
          fold_into(&continuations_[piece * width], piece + gap);
        }
      }
      fold_into(args_.out.as<T>() + row * args_.out_stride, first);
    }
  }

  const SpmmArgs& args_;
  const Samples* samples_;
  int64_t length_;
  int64_t pieces_;
  Scratch<int64_t> continued_rows_;
  Scratch<T> continuations_;
};

}  // namespace

void CpuSparseBackend::spmm(const SpmmArgs& args) {
  visit_compute_dtype(args.out.dtype, [&]<class T>(T) { PiecewiseProduct<T>(args).run(); });
}

bool CpuSparseBackend::try_spmm_with_samples(const SpmmArgs& args, const Samples& samples) {
  visit_floating_dtype(args.out.dtype,
                       [&]<class T>(T) { PiecewiseProduct<T>(args, &samples).run(); });
  return true;
}

// The pieces follow the merge path, but keep each row whole.
void CpuSparseBackend::attend(const AttentionArgs& args) {
  constexpr int64_t kLength = 2048;
  const int64_t pieces = ceil_div(args.rows + args.entries, kLength);
  const int64_t work =
      smaller(kLength, args.rows + args.entries) * (args.key_width + args.value_width + 16) / 4;
  const auto first_row = [&](int64_t piece) {
    return first_where(args.rows,
                       [&](int64_t row) { return args.offsets[row] + row >= piece * kLength; });
  };
  visit_floating_dtype(args.values.elements.dtype, [&]<class T>(T) {
    parallel_each(args.batch * args.heads * pieces, work, [&](int64_t i) {
      dispatch<T>([&]<Isa I>() {
        attend_rows<I, T>(args, args.plane(i / pieces), first_row(i % pieces),
                          first_row(i % pieces + 1));
      });
    });
  });
}

void CpuSparseBackend::sddmm(const SddmmArgs& args) {
  visit_compute_dtype(args.out.dtype, [&]<class T>(T) {
    parallel_for(args.entries, grain_for(args.width / 4 + 8), [&](int64_t begin, int64_t end) {
      dispatch<T>([&]<Isa I>() { sddmm_entries<I, T>(args, begin, end); });
    });
  });
}

}  // namespace lacuna::cpu
