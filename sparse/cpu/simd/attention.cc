// A pass takes the entries a chunk at a time, whatever rows they belong to, through a few stages
// that stay in the L1 cache. Short rows then share the work of folding dot products and of `exp`.
// A row that goes on into the next chunk is continued by the online softmax (Milakov and
// Gimelshein, 2018).

#include "lacuna/sparse/cpu/simd/loops.h"
#include "lacuna/tensor/cpu/simd/lanes.h"
#include "lacuna/tensor/cpu/simd/prefetch.h"
#include "lacuna/tensor/kernels/elementwise.h"

namespace lacuna::cpu {
namespace {

template <class T>
class AttentionChunk {
 public:
  AttentionChunk(const AttentionArgs& args, Plane plane, int64_t first_row, int64_t end_row)
      : args_(args),
        plane_(plane),
        next_row_(first_row),
        end_row_(end_row),
        first_(args.offsets[first_row]) {}

  // Takes the next rows and their entries, or returns false if there are none.
  [[gnu::flatten]] bool advance() {
    first_ += count_;
    const IndexInput offsets = args_.offsets;
    int64_t count = 0;
    for (part_count_ = 0; next_row_ < end_row_ && part_count_ < kSize && count < kSize;) {
      const int64_t end = offsets[next_row_ + 1] - first_;
      const Part& part = parts_[part_count_++] = {.row = next_row_,
                                                  .begin = count,
                                                  .end = smaller(end, kSize),
                                                  .continues = offsets[next_row_] < first_,
                                                  .finishes = end <= kSize,
                                                  .old_factor = 1,
                                                  .factor = 1};
      count = part.end;
      next_row_ += part.finishes;
    }
    count_ = count;
    const IndexInput others = args_.others;
    const int64_t first = first_;
    const int64_t known = smaller(count + kAhead, args_.entries - first);
    for (int64_t k = 0; k < known; ++k) others_[k] = others[first + k];
    for (int64_t k = known; k < count + kAhead; ++k) others_[k] = 0;
    // The processor follows a window of adjacent rows by itself.
    int64_t jumps = 0;
    for (int64_t k = 0; k < count; ++k) jumps += others_[k + 1] != others_[k] + 1;
    is_scattered_ = jumps > count / 8;
    return part_count_ > 0;
  }

  [[gnu::flatten]] void attend() {
    score(args_.queries, args_.keys);
    for (Part* part = parts_; part < parts_ + part_count_; ++part) {
      T* statistics = args_.statistics.row<T>(plane_, part->row);
      T top = fold_row<fn::Max>(weights_ + part->begin, part->end - part->begin);
      if (part->continues) top = fn::maximum(top, statistics[kShift]);
      const T shift = top == fn::kLowest<T> ? 0 : top;
      if (part->continues) part->old_factor = fn::exp(statistics[kShift] - shift);
      statistics[kShift] = part->finishes ? shift : top;
      for (int64_t k = part->begin; k < part->end; k += V::kCount) V(shift).store(shifts_ + k);
    }
    exponentiate();
    for (Part* part = parts_; part < parts_ + part_count_; ++part) {
      T& norm = args_.statistics.row<T>(plane_, part->row)[kNorm];
      const T total = fold_row<fn::Sum>(weights_ + part->begin, part->end - part->begin) +
                      (part->continues ? norm * part->old_factor : 0);
      // Any sum but that of a row without weights is at least 1.
      if (part->finishes) part->factor = 1 / fn::maximum(T{1}, total);
      part->old_factor *= part->factor;
      norm = part->finishes ? part->factor : total;
    }
    if (args_.dropout.is_given())
      with_entries(args_.dropout, [&](int64_t k, T kept) { weights_[k] *= kept; });
    sum_rows(weights_, args_.values, args_.value_width, args_.like_values, is_scattered_);
  }

  [[gnu::flatten]] void differentiate_keys() {
    T norms[kPadded];
    T overlaps[kPadded];
    T slopes[kPadded];
    const ByHead<Output> statistics = args_.statistics;
    for (int64_t k = 0; k < count_; ++k) {
      const T* of_query = statistics.row<T>(plane_, others_[k]);
      shifts_[k] = of_query[kShift];
      norms[k] = of_query[kNorm];
      overlaps[k] = of_query[kOverlap];
    }
    score(args_.keys, args_.queries);
    exponentiate();
    dot_rows(args_.values, args_.gradient, args_.value_width, 1, slopes);
    T* out = args_.slopes.row<T>(plane_, first_);
    const auto finish = [&](int64_t k, T kept) {
      const T weight = weights_[k] * norms[k];
      out[k] = slopes[k] = fn::Weigh::apply(weight, kept * slopes[k] - overlaps[k]);
      weights_[k] = weight * kept;
    };
    if (args_.dropout.is_given()) {
      with_entries(args_.dropout, finish);
    } else {
      for_each_vector<T>(count_, [&](int64_t k, auto count) {
        const V weight = V::load(weights_ + k, count) * V::load(norms + k, count);
        const V slope =
            fn::Weigh::apply(weight, V::load(slopes + k, count) - V::load(overlaps + k, count));
        weight.store(weights_ + k);
        slope.store(slopes + k);
        slope.store(out + k, count);
      });
    }
    sum_rows(weights_, args_.gradient, args_.value_width, args_.like_values, false);
    sum_scaled_rows(slopes, args_.queries, false);
  }

  [[gnu::flatten]] void differentiate_queries() {
    with_entries(args_.slopes, [&](int64_t k, T slope) { weights_[k] = slope; });
    sum_scaled_rows(weights_, args_.keys, is_scattered_);
  }

 private:
  using V = Lanes<T>;
  static constexpr int64_t kSize = 256;
  static constexpr int64_t kPadded = kSize + V::kCount;
  static constexpr int64_t kAhead = 48;

  // The entries that a row has in the chunk. The row's sum becomes old_factor times what earlier
  // chunks left, plus factor times the sum of these.
  struct Part {
    int64_t row;
    int64_t begin;
    int64_t end;
    bool continues;
    bool finishes;
    T old_factor;
    T factor;
  };

  // Calls `use(k, number)` with each entry's number in an array.
  template <class Elements, class Use>
  void with_entries(const ByHead<Elements> array, const Use& use) const {
    const IndexInput order = args_.order;
    const T* numbers = array.template row<T>(plane_, 0);
    for (int64_t k = 0, first = first_, end = count_; k < end; ++k)
      use(k, numbers[order[first + k] * array.row_stride]);
  }

  void score(const ByHead<Input>& own, const ByHead<Input>& other) {
    dot_rows(own, other, args_.key_width, static_cast<T>(args_.scale), weights_);
    if (args_.bias.is_given())
      with_entries(args_.bias, [&](int64_t k, T bias) { weights_[k] += bias; });
  }

  void exponentiate() {
    for_each_vector<T>(count_, [&](int64_t k, auto count) {
      exp(V::load(weights_ + k, count) - V::load(shifts_ + k, count)).store(weights_ + k);
    });
  }

  // Columns of a row that fit in the registers. Each strip costs a walk over the entries, so one
  // that would pass the end of the row has its second half moved back over its first.
  template <int kCount, class LaneCount = std::integral_constant<int64_t, V::kCount>>
  struct Strip {
    static constexpr int kVectors = kCount;

    int64_t size() const { return kVectors * V::kCount - overlap; }
    int64_t place(int v) const { return v * V::kCount - (v < kVectors / 2 ? 0 : overlap); }
    V load(const T* from, int v) const { return V::load(from + place(v), lanes); }

    int64_t column;
    int64_t overlap = 0;
    LaneCount lanes = {};
  };

  template <int kVectors = 8, class Body>
  static void for_each_strip(int64_t column, int64_t width, const Body& body) {
    constexpr int64_t kWhole = kVectors * V::kCount;
    if constexpr (kVectors > 1) {
      for (; width - column > kWhole / 2; column += kWhole)
        body(Strip<kVectors>{column, larger(column + kWhole - width, 0)});
      for_each_strip<kVectors / 2>(column, width, body);
    } else if (width - column == kWhole) {
      body(Strip<1>{column});
    } else if (column < width) {
      body(Strip<1, int64_t>{column, 0, width - column});
    }
  }

  // out[k] = scale times the dot product of the rows at the two ends of entry k.
  [[gnu::flatten, gnu::noinline]] void dot_rows(const ByHead<Input> own, const ByHead<Input> other,
                                                int64_t width, T scale, T* out) const {
    if (width == 0) return void(__builtin_memset(out, 0, kPadded * sizeof(T)));
    const bool prefetches = is_scattered_;
    T numbers[V::kCount];
    for (int i = 0; i < V::kCount; ++i) numbers[i] = static_cast<T>(i);
    const V lane = V::load(numbers);
    V partial[kPadded];
    for_each_strip(0, width, [&]<class S>(const S strip) {
      const T* table = other.row<T>(plane_, 0) + strip.column;
      const auto without_repeats = [&](V x, int v) {
        if (S::kVectors == 1 || v < S::kVectors / 2) return x;
        const int64_t repeats = S::kVectors / 2 * V::kCount - strip.place(v);
        return select(lane < V(static_cast<T>(repeats)), V(0), x);
      };
      for (const Part* part = parts_; part < parts_ + part_count_; ++part) {
        V row[S::kVectors];
#pragma GCC unroll 8
        for (int v = 0; v < S::kVectors; ++v)
          row[v] = without_repeats(strip.load(own.row<T>(plane_, part->row) + strip.column, v), v);
        for (int64_t k = part->begin, end = part->end; k < end; ++k) {
          if (prefetches)
            prefetch_row(table + others_[k + kAhead] * other.row_stride, strip.size());
          const T* x = table + others_[k] * other.row_stride;
          V dot = strip.column == 0 ? V(0) : partial[k];
#pragma GCC unroll 8
          for (int v = 0; v < S::kVectors; ++v)
            dot = multiply_add(row[v], without_repeats(strip.load(x, v), v), dot);
          partial[k] = dot;
        }
      }
    });
    for (int64_t k = 0; k < V::kCount; ++k) partial[count_ + k] = V(0);
    for (int64_t k = 0; k < count_; k += V::kCount)
      (sum_each(partial + k) * V(scale)).store(out + k);
  }

  // Sums the rows at the entries' other ends, each times its weight, into the rows of `out`.
  [[gnu::flatten, gnu::noinline]] void sum_rows(const T* weights, const ByHead<Input> other,
                                                int64_t width, const ByHead<Output> out,
                                                bool prefetches) const {
    for_each_strip(0, width, [&]<class S>(const S strip) {
      const T* table = other.row<T>(plane_, 0) + strip.column;
      for (const Part* part = parts_; part < parts_ + part_count_; ++part) {
        V sums[S::kVectors];
#pragma GCC unroll 8
        for (V& sum : sums) sum = V(0);
        for (int64_t k = part->begin, end = part->end; k < end; ++k) {
          if (prefetches)
            prefetch_row(table + others_[k + kAhead] * other.row_stride, strip.size());
          const T* x = table + others_[k] * other.row_stride;
#pragma GCC unroll 8
          for (int v = 0; v < S::kVectors; ++v)
            sums[v] = multiply_add(V(weights[k]), strip.load(x, v), sums[v]);
        }
        T* to = out.row<T>(plane_, part->row) + strip.column;
#pragma GCC unroll 8
        for (int v = 0; v < S::kVectors; ++v) {
          const V old = part->continues ? strip.load(to, v) * V(part->old_factor) : V(0);
          sums[v] = multiply_add(sums[v], V(part->factor), old);
        }
#pragma GCC unroll 8
        for (int v = 0; v < S::kVectors; ++v) sums[v].store(to + strip.place(v), strip.lanes);
      }
    });
  }

  void sum_scaled_rows(const T* weights, const ByHead<Input>& other, bool prefetches) {
    for (int64_t i = 0; i < part_count_; ++i) parts_[i].factor = static_cast<T>(args_.scale);
    sum_rows(weights, other, args_.key_width, args_.like_keys, prefetches);
  }

  const AttentionArgs args_;
  const Plane plane_;
  int64_t next_row_;
  const int64_t end_row_;
  int64_t first_;  // entry
  int64_t count_ = 0;
  int64_t part_count_ = 0;
  bool is_scattered_ = false;
  Part parts_[kSize];
  int64_t others_[kSize + kAhead];
  T weights_[kPadded];  // first the scores
  T shifts_[kPadded];
};

}  // namespace

template <Isa, class T>
void attend_rows(const AttentionArgs& args, Plane plane, int64_t first_row, int64_t end_row) {
  for (AttentionChunk<T> chunk(args, plane, first_row, end_row); chunk.advance();) {
    switch (args.pass) {
      case AttentionPass::kForward:
        chunk.attend();
        break;
      case AttentionPass::kKeys:
        chunk.differentiate_keys();
        break;
      case AttentionPass::kQueries:
        chunk.differentiate_queries();
        break;
    }
  }
}

#define INSTANTIATE(T) \
  template void attend_rows<kIsa, T>(const AttentionArgs&, Plane, int64_t, int64_t);
LACUNA_FOR_FLOATING_TYPES(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lacuna::cpu
