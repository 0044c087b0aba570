// A weight with few zeros, or one that multiplies few tokens, is expanded by a bitmap of its
// pattern and handed to the dense kernels. For few tokens that happens a strip of rows at a time,
// which stays in the L2 cache, so memory is read only for the stored values.

#include <algorithm>
#include <memory>
#include <vector>

#include "lacuna/sparse/cpu/simd/loops.h"
#include "lacuna/sparse/cpu/weight_kernels.h"
#include "lacuna/sparse/kernels/plan_cache.h"
#include "lacuna/tensor/cpu/backend.h"
#include "lacuna/tensor/cpu/convert.h"
#include "lacuna/tensor/cpu/dispatch.h"
#include "lacuna/tensor/runtime/host/scratch.h"
#include "lacuna/tensor/runtime/host/thread_pool.h"

namespace lacuna::cpu {
namespace {

struct BitmapPlan final : Plan {
  explicit BitmapPlan(const WeightPattern& pattern)
      : bits(ceil_div(pattern.rows * pattern.columns, 8)) {
    for (int64_t row = 0; row < pattern.rows; ++row) {
      for (int64_t k = pattern.offsets[row], end = pattern.offsets[row + 1]; k < end; ++k) {
        const int64_t place = row * pattern.columns + pattern.column_of_each[k];
        bits[place / 8] |= 1U << place % 8;
      }
    }
  }

  std::vector<uint8_t> bits;
};

GemmArgs::Matrix row_major(Input elements, int64_t stride) { return {elements, 0, stride, 1}; }
GemmArgs::Matrix column_major(Input elements, int64_t stride) { return {elements, 0, 1, stride}; }

template <class T>
class Strips {
 public:
  Strips(const WeightPattern& pattern, int64_t tokens)
      : pattern_(pattern),
        tokens_(tokens),
        height_(height_for(pattern, tokens)),
        count_(ceil_div(pattern.rows, height_)),
        plan_(pattern.plans->shared_plan({.purpose = "bitmap"},
                                         [&] { return std::make_shared<BitmapPlan>(pattern); })) {}

  void multiply(const T* values, Input in, Output out) const {
    if (tokens_ == 1 && pattern_.columns % 8 == 0 && pattern_.columns <= kLongestDot)
      return multiply_vector(values, in.as<T>(), out.as<T>());
    parallel_each(count_, work(), [&](int64_t strip) {
      const int64_t rows = rows_in(strip);
      const Scratch<T> dense(rows * pattern_.columns);
      const Scratch<T> part(count_ > 1 ? tokens_ * rows : 0);
      expand(strip, values, dense.data());
      CpuBackend().gemm({count_ > 1 ? Output::of(part.data()) : out,
                         row_major(in, pattern_.columns),
                         column_major(Output::of(dense.data()), pattern_.columns), 1, tokens_, rows,
                         pattern_.columns});
      if (count_ > 1)
        convert_tile(out + strip * height_, {pattern_.rows, 1}, Output::of(part.data()), {rows, 1},
                     tokens_, rows);
    });
  }

  // Each strip adds to the whole result, so a few groups of strips have a partial result each.
  void multiply_transposed(const T* values, Input in, Output out) const {
    constexpr int64_t kMostGroups = 8;
    const int64_t each = ceil_div(count_, kMostGroups);
    const int64_t groups = ceil_div(count_, each);
    const int64_t size = tokens_ * pattern_.columns;
    const Scratch<T> partial(groups > 1 ? groups * size : 0);
    parallel_each(groups, each * work(), [&](int64_t group) {
      const Scratch<T> dense(rows_in(0) * pattern_.columns);
      const Scratch<T> part(each > 1 ? size : 0);
      T* total = groups > 1 ? &partial[group * size] : out.as<T>();
      for (int64_t strip = group * each; strip < smaller(count_, (group + 1) * each); ++strip) {
        const bool is_first = strip == group * each;
        expand(strip, values, dense.data());
        CpuBackend().gemm({Output::of(is_first ? total : part.data()),
                           row_major(in + strip * height_, pattern_.rows),
                           row_major(Output::of(dense.data()), pattern_.columns), 1, tokens_,
                           pattern_.columns, rows_in(strip)});
        if (!is_first) std::transform(total, total + size, part.data(), total, std::plus());
      }
    });
    if (groups > 1)
      CpuBackend().reduce({Fold::kSum, out, Output::of(partial.data()), 1, groups, size});
  }

  void sample(Input left, Input right, T* out) const {
    parallel_each(count_, work(), [&](int64_t strip) {
      const Scratch<T> dense(rows_in(strip) * pattern_.columns);
      CpuBackend().gemm(
          {Output::of(dense.data()), column_major(left + strip * height_, pattern_.rows),
           row_major(right, pattern_.columns), 1, rows_in(strip), pattern_.columns, tokens_});
      for_each_run(strip, [&]<Isa I>(const BitmapRun& run, int64_t entry, int64_t place) {
        compress_run<I>(run, &dense[place], out + entry);
      });
    });
  }

 private:
  // Eight rows start at a whole byte of the bitmap.
  static constexpr int64_t kRunRows = 8;

  // A longer one would have to be summed in blocks.
  static constexpr int64_t kLongestDot = 1 << 14;

  // For one token, the rows are expanded in registers.
  void multiply_vector(const T* values, const T* in, T* out) const {
    parallel_each(pattern_.rows, pattern_.columns / 2, [&](int64_t row) {
      const int64_t entry = pattern_.offsets[row];
      const BitmapRun run = {&plan_->bits[row * pattern_.columns / 8], pattern_.columns,
                             pattern_.entries - entry};
      dispatch<T>([&]<Isa I>() { out[row] = dot_run<I>(run, values + entry, in); });
    });
  }

  static int64_t height_for(const WeightPattern& pattern, int64_t tokens) {
    constexpr int64_t kMostTokens = 32;
    constexpr int64_t kStripBytes = 192 << 10;
    const int64_t rows =
        tokens > kMostTokens ? pattern.rows : kStripBytes / (pattern.columns * int64_t{sizeof(T)});
    return ceil_div(larger(rows, 1), 2 * kRunRows) * 2 * kRunRows;
  }

  int64_t rows_in(int64_t strip) const { return smaller(height_, pattern_.rows - strip * height_); }
  int64_t work() const { return height_ * pattern_.columns * (tokens_ + 4) / 8; }

  // Calls `move(run, its first entry, its first place in the strip)`.
  template <class Move>
  void for_each_run(int64_t strip, const Move& move) const {
    const int64_t top = strip * height_;
    parallel_for(rows_in(strip), count_ > 1 ? height_ : kRunRows * grain_for(pattern_.columns),
                 [&](int64_t begin, int64_t end) {
                   const int64_t entry = pattern_.offsets[top + begin];
                   const BitmapRun run = {&plan_->bits[(top + begin) * pattern_.columns / 8],
                                          (end - begin) * pattern_.columns,
                                          pattern_.offsets[top + end] - entry};
                   dispatch<T>([&]<Isa I>() {
                     move.template operator()<I>(run, entry, begin * pattern_.columns);
                   });
                 });
  }

  void expand(int64_t strip, const T* values, T* dense) const {
    for_each_run(strip, [&]<Isa I>(const BitmapRun& run, int64_t entry, int64_t place) {
      expand_run<I>(run, values + entry, dense + place);
    });
  }

  const WeightPattern& pattern_;
  int64_t tokens_;
  int64_t height_;
  int64_t count_;
  std::shared_ptr<const BitmapPlan> plan_;
};

}  // namespace

void multiply_by_strips(const WeightProductArgs& args) {
  visit_floating_dtype(args.out.dtype, [&]<class T>(T) {
    const Strips<T> strips(args.pattern, args.tokens.count);
    args.transposed ? strips.multiply_transposed(args.values.as<T>(), args.in, args.out)
                    : strips.multiply(args.values.as<T>(), args.in, args.out);
  });
}

void sample_by_strips(const WeightGradientArgs& args) {
  visit_floating_dtype(args.out.dtype, [&]<class T>(T) {
    Strips<T>(args.pattern, args.tokens.count).sample(args.left, args.right, args.out.as<T>());
  });
}

}  // namespace lacuna::cpu
