#include "lacuna/tensor/cpu/update.h"

#include "lacuna/tensor/cpu/backend.h"
#include "lacuna/tensor/cpu/convert.h"
#include "lacuna/tensor/cpu/dispatch.h"
#include "lacuna/tensor/cpu/simd/loops.h"
#include "lacuna/tensor/runtime/host/thread_pool.h"

namespace lacuna::cpu {
namespace {

constexpr int64_t kStagedNumbers = 1024;
constexpr int64_t kElementWork = 4;
constexpr int64_t kNarrowestVectorRow = 4;

template <class T>
class Updater {
 public:
  explicit Updater(const UpdateArgs& args) : args_(args), width_(args.width) {}

  void run() const {
    if (args_.listed == args_.rows) {
      parallel_for(args_.rows * width_, grain_for(kElementWork), [&](int64_t begin, int64_t end) {
        update_run(begin, end - begin, args_.gradient + begin);
      });
    } else if (args_.all_rows) {
      parallel_for(args_.rows, grain_for(kElementWork * width_),
                   [&](int64_t begin, int64_t end) { update_all_rows(begin, end); });
    } else {
      parallel_for(args_.listed, grain_for(kElementWork * width_ + 32),
                   [&](int64_t begin, int64_t end) {
                     update_listed_rows(begin, end, args_.gradient + begin * width_);
                   });
    }
  }

  void update_listed_rows(int64_t begin, int64_t end, Input gradient) const {
    if (needs_staging()) {
      for (int64_t i = begin; i < end; ++i) {
        update_run(args_.listed_rows[i] * width_, width_, gradient + (i - begin) * width_);
      }
    } else if (width_ < kNarrowestVectorRow) {
      const int64_t step = kStagedNumbers / kNarrowestVectorRow;
      for (int64_t i = begin; i < end; i += step)
        update_gathered(i, smaller(step, end - i), gradient.as<T>() + (i - begin) * width_);
    } else {
      apply({args_.parameter.as<T>(),
             {},
             gradient.as<T>(),
             args_.listed_rows,
             begin,
             end - begin,
             width_,
             args_.listed},
            0);
    }
  }

 private:
  bool needs_staging() const { return args_.parameter.dtype != kDTypeOf<T>; }

  void update_all_rows(int64_t row, int64_t end) const {
    int64_t next =
        first_where(args_.listed, [&](int64_t i) { return args_.listed_rows[i] >= row; });
    while (row < end) {
      const int64_t listed = next < args_.listed ? smaller(args_.listed_rows[next], end) : end;
      update_run(row * width_, (listed - row) * width_, {});
      if (listed < end) update_run(listed * width_, width_, args_.gradient + next++ * width_);
      row = listed + 1;
    }
  }

  // A narrow row would leave most of a vector idle, so some of them are updated side by side.
  void update_gathered(int64_t first, int64_t count, const T* gradient) const {
    int64_t places[kStagedNumbers];
    int64_t size = 0;
    for (int64_t i = first; i < first + count; ++i) {
      for (int64_t j = 0; j < width_; ++j) places[size++] = args_.listed_rows[i] * width_ + j;
    }
    T* arrays[1 + fn::kMaxStates] = {args_.parameter.as<T>()};
    for (int s = 0; s < fn::kMaxStates; ++s) arrays[1 + s] = args_.states[s].as<T>();
    T staged[1 + fn::kMaxStates][kStagedNumbers];
    const auto for_each_number = [&](const auto& visit) {
      for (int a = 0; a <= fn::kMaxStates && arrays[a]; ++a) {
        for (int64_t k = 0; k < size; ++k) visit(arrays[a][places[k]], staged[a][k]);
      }
    };
    for_each_number([](T& stored, T& copy) { copy = stored; });
    const UpdateRows<T> run = {staged[0], {staged[1], staged[2], staged[3]}, gradient, {}, 0, 1,
                               size};
    dispatch<T>([&]<Isa I>() { update_rows<I>(args_.rule, run); });
    for_each_number([](T& stored, T& copy) { stored = copy; });
  }

  // Updates `count` adjacent elements. A gradient without data is zero.
  void update_run(int64_t start, int64_t count, Input gradient) const {
    if (!needs_staging()) {
      return apply({args_.parameter.as<T>() + start, {}, gradient.as<T>(), {}, 0, 1, count}, start);
    }
    T parameter[kStagedNumbers];
    T converted[kStagedNumbers];
    for (int64_t done = 0; done < count; done += kStagedNumbers) {
      const int64_t size = smaller(kStagedNumbers, count - done);
      const Output place = args_.parameter + (start + done);
      convert_run(Output::of(parameter), place, size);
      if (gradient.data) convert_run(Output::of(converted), gradient + done, size);
      apply({parameter, {}, gradient.data ? converted : nullptr, {}, 0, 1, size}, start + done);
      if constexpr (std::same_as<T, float>) {
        if (args_.rounding_seed != 0)
          dispatch([&]<Isa I>() {
            round_stochastically<I>(parameter, size, place.dtype, args_.rounding_seed,
                                    start + done);
          });
      }
      convert_run(place, Output::of(parameter), size);
    }
  }

  void apply(UpdateRows<T> rows, int64_t state_offset) const {
    for (int s = 0; s < fn::kMaxStates && args_.states[s].data; ++s) {
      rows.states[s] = args_.states[s].as<T>() + state_offset;
    }
    dispatch<T>([&]<Isa I>() { update_rows<I>(args_.rule, rows); });
  }

  const UpdateArgs& args_;
  int64_t width_;
};

}  // namespace

void update_listed_rows(const UpdateArgs& args, int64_t begin, int64_t end, Input gradient) {
  visit_compute_dtype(args.parameter.dtype, [&]<class T>(T) {
    Updater<T>(args).update_listed_rows(begin, end, gradient);
  });
}

void CpuBackend::update(const UpdateArgs& args) {
  visit_compute_dtype(args.parameter.dtype, [&]<class T>(T) { Updater<T>(args).run(); });
}

}  // namespace lacuna::cpu
