#include "lacuna/tensor/cpu/update.h"

#include "lacuna/tensor/cpu/backend.h"
#include "lacuna/tensor/cpu/dispatch.h"
#include "lacuna/tensor/cpu/simd/loops.h"
#include "lacuna/tensor/runtime/host/thread_pool.h"

namespace lacuna::cpu {
namespace {

constexpr int64_t kGatheredNumbers = 1024;
constexpr int64_t kElementWork = 4;
constexpr int64_t kNarrowestVectorRow = 4;

template <class T>
class Updater {
 public:
  explicit Updater(const UpdateArgs& args) : args_(args), width_(args.width) {}

  void run() const {
    if (args_.listed == args_.rows) {
      parallel_for(args_.rows * width_, grain_for(kElementWork), [&](int64_t begin, int64_t end) {
        update_run(args_, begin, end - begin, args_.gradient + begin);
      });
    } else if (args_.all_rows) {
      parallel_for(args_.rows, grain_for(kElementWork * width_),
                   [&](int64_t begin, int64_t end) { update_all_rows(begin, end); });
    } else {
      parallel_for(
          args_.listed, grain_for(kElementWork * width_ + 32), [&](int64_t begin, int64_t end) {
            update_listed_rows(RowStep::kNone, begin, end, args_.gradient + begin * width_);
          });
    }
  }

  void update_listed_rows(RowStep step, int64_t begin, int64_t end, Input gradient) const {
    if (width_ >= kNarrowestVectorRow || args_.parameter.dtype != kDTypeOf<T> ||
        step == RowStep::kScaleBySum)
      return apply(args_, {gradient, begin, end - begin, step});
    constexpr int64_t kRows = kGatheredNumbers / kNarrowestVectorRow;
    for (int64_t i = begin; i < end; i += kRows)
      update_gathered(step, i, smaller(kRows, end - i), gradient.as<T>() + (i - begin) * width_);
  }

 private:
  void update_all_rows(int64_t row, int64_t end) const {
    int64_t next =
        first_where(args_.listed, [&](int64_t i) { return args_.listed_rows[i] >= row; });
    while (row < end) {
      const int64_t listed = next < args_.listed ? smaller(args_.listed_rows[next], end) : end;
      update_run(args_, row * width_, (listed - row) * width_, {nullptr, kDTypeOf<T>});
      const int64_t first = next;
      for (row = listed; row < end && next < args_.listed && args_.listed_rows[next] == row; ++row)
        ++next;
      if (row > listed)
        update_run(args_, listed * width_, (row - listed) * width_,
                   args_.gradient + first * width_);
    }
  }

  // A narrow row would leave most of a vector idle, so some of them are updated side by side.
  void update_gathered(RowStep step, int64_t first, int64_t count, const T* gradient) const {
    int64_t places[kGatheredNumbers];
    T gradients[kGatheredNumbers];
    int64_t size = 0;
    for (int64_t i = first; i < first + count; ++i, gradient += width_) {
      if (step == RowStep::kSkipIfZero && are_zeros(gradient, width_)) continue;
      for (int64_t j = 0; j < width_; ++j) {
        gradients[size] = gradient[j];
        places[size++] = args_.listed_rows[i] * width_ + j;
      }
    }
    T* arrays[1 + fn::kMaxStates] = {args_.parameter.as<T>()};
    for (int s = 0; s < fn::kMaxStates; ++s) arrays[1 + s] = args_.states[s].as<T>();
    T staged[1 + fn::kMaxStates][kGatheredNumbers];
    const auto for_each_number = [&](const auto& visit) {
      for (int a = 0; a <= fn::kMaxStates && arrays[a]; ++a) {
        for (int64_t k = 0; k < size; ++k) visit(arrays[a][places[k]], staged[a][k]);
      }
    };
    for_each_number([](T& stored, T& copy) { copy = stored; });
    UpdateArgs copies = args_;
    copies.parameter = Output::of(staged[0]);
    for (int s = 0; s < fn::kMaxStates; ++s) copies.states[s] = Output::of(staged[1 + s]);
    update_run(copies, 0, size, Output::of(gradients));
    for_each_number([](T& stored, T& copy) { stored = copy; });
  }

  // Updates `count` adjacent elements. A gradient without data is zero.
  static void update_run(UpdateArgs args, int64_t start, int64_t count, Input gradient) {
    args.listed_rows = {};
    args.listed = 1;
    args.width = count;
    apply(args, {.gradient = gradient, .first = 0, .count = 1, .offset = start});
  }

  static void apply(const UpdateArgs& args, const UpdateRows& rows) {
    dispatch<T>([&]<Isa I>() { update_rows<I, T>(args, rows); });
  }

  const UpdateArgs& args_;
  int64_t width_;
};

}  // namespace

void update_listed_rows(const UpdateArgs& args, RowStep step, int64_t begin, int64_t end,
                        Input gradient) {
  visit_compute_dtype(args.parameter.dtype, [&]<class T>(T) {
    Updater<T>(args).update_listed_rows(step, begin, end, gradient);
  });
}

void CpuBackend::update(const UpdateArgs& args) {
  visit_compute_dtype(args.parameter.dtype, [&]<class T>(T) { Updater<T>(args).run(); });
}

}  // namespace lacuna::cpu
