#include <variant>

#include "lacuna/tensor/cpu/simd/prefetch.h"
#include "lacuna/tensor/cpu/simd/staged_parameter.h"
#include "lacuna/tensor/kernels/idle_steps.h"

namespace lacuna::cpu {
namespace {

constexpr int64_t kStaleAhead = 8;

// Takes the rule by value, so that the compiler knows that no store changes it.
template <class Rule, class T>
void apply_to_run(const Rule rule, T* parameter, T* const (&arrays)[fn::kMaxStates], int64_t start,
                  const T* gradient, int64_t count) {
  using V = Lanes<T>;
  for_each_vector<T>(count, [&](int64_t j, auto lanes) {
    V weight = V::load(parameter + j, lanes);
    V states[fn::kMaxStates];
    for (int s = 0; s < Rule::kStates; ++s) states[s] = V::load(arrays[s] + start + j, lanes);
    rule(weight, gradient ? V::load(gradient + j, lanes) : V(0), states);
    weight.store(parameter + j, lanes);
    for (int s = 0; s < Rule::kStates; ++s) states[s].store(arrays[s] + start + j, lanes);
  });
}

// The same for a parameter whose dtype is narrower than T. The gradient has either type.
template <class T, class Rule>
[[gnu::flatten, gnu::noinline]] void apply_to_narrow_run(const Rule rule, const UpdateArgs& args,
                                                         int64_t start, Input gradient) {
  T* const states[] = {args.states[0].as<T>(), args.states[1].as<T>(), args.states[2].as<T>()};
  StagedParameter<T> parameter(args.parameter, args.rounding_seed);
  parameter.change(start, args.width, [&](T* elements, int64_t done, int64_t size) {
    T widened[kStagedNumbers];
    const T* given = gradient.data ? widened : nullptr;
    if (given && gradient.dtype == kDTypeOf<T>) {
      given = gradient.as<T>() + done;
    } else if (given) {
      convert_tile(Output::of(widened), {0, 1}, gradient + done, {0, 1}, 1, size);
    }
    apply_to_run(rule, elements, states, start + done, given, size);
  });
}

// The processor overlaps the cache misses of only as many rows as it has room for their
// instructions, so each case gets a lean loop of its own.
template <class T, bool kIsNarrow, RowStep kStep, class Rule>
[[gnu::flatten, gnu::noinline]] void apply_to_rows(const Rule rule, const UpdateArgs& args,
                                                   const UpdateRows job) {
  constexpr bool kHasRowSums = kStep == RowStep::kScaleBySum;
  constexpr int64_t kAhead = kPrefetchDistance / (1 + Rule::kStates);
  const IndexInput rows = args.listed_rows;
  const int64_t width = args.width;
  const int64_t listed = args.listed;
  std::byte* const parameter = args.parameter.data;
  const int64_t row_bytes = width * (kIsNarrow ? element_size(args.parameter.dtype) : sizeof(T));
  T* const states[] = {args.states[0].as<T>(), args.states[1].as<T>(), args.states[2].as<T>()};

  for (int64_t i = job.first; i < job.first + job.count; ++i) {
    if (i + kAhead < listed) {
      const int64_t ahead = rows[i + kAhead];
      prefetch_row(parameter + ahead * row_bytes, row_bytes);
      for (int s = 0; s < Rule::kStates; ++s)
        kHasRowSums ? prefetch_row(states[s] + ahead, 1)
                    : prefetch_row(states[s] + ahead * width, width);
    }
    const int64_t start = job.offset + rows[i] * width;
    const int64_t done = (i - job.first) * width;
    const T* gradient = job.gradient.as<T>() + (kIsNarrow && kStep == RowStep::kNone ? 0 : done);
    const auto apply = [&](const auto& chosen) {
      if constexpr (kIsNarrow) {
        apply_to_narrow_run<T>(chosen, args, start, job.gradient + done);
      } else {
        apply_to_run(chosen, reinterpret_cast<T*>(parameter) + start, states, start, gradient,
                     width);
      }
    };
    if constexpr (kHasRowSums) {
      const T squares = dot(gradient, gradient, width);
      const T divisor = fn::row_wise_divisor(states[0][rows[i]], squares, width, rule.eps);
      apply(fn::Descent{static_cast<T>(rule.rate) / divisor, 0});
    } else if (kStep == RowStep::kNone || !are_zeros(gradient, width)) {
      apply(rule);
    }
  }
}

template <class T, RowStep kStep, class Rule>
void apply_in_dtype(const Rule& rule, const UpdateArgs& args, const UpdateRows& job) {
  if constexpr (!std::same_as<T, double>) {
    if (args.parameter.dtype != kDTypeOf<T>) return apply_to_rows<T, true, kStep>(rule, args, job);
  }
  apply_to_rows<T, false, kStep>(rule, args, job);
}

// A row's first cache line is asked for early, which also finds its page, and the others later. The
// arrays share sets of the cache, so looking further ahead would evict rows before they are used.
LACUNA_PORTABLE void prefetch_stale_rows(const SettleArgs& args, const StaleRows* stale, int64_t i,
                                         int64_t count) {
  const auto prefetch = [&](Output x) {
    const int64_t bytes = args.width * element_size(x.dtype);
    if (i + kStaleAhead < count) __builtin_prefetch(x.data + stale[i + kStaleAhead].first * bytes);
    if (const int64_t near = i + kStaleAhead / 2; near >= 0 && near < count && bytes > 64)
      prefetch_row(x.data + stale[near].first * bytes + 64, bytes - 64);
  };
  prefetch(args.parameter);
  for (const Output& state : args.states) {
    if (state.data) prefetch(state);
  }
}

// Takes kVectors vectors of a parameter across a gap. A state that is absent is null.
template <int kVectors, class T, class Count>
void cross_gap(const fn::CatchUp<Lanes<T>, T>& catch_up, T* parameter,
               T* const (&arrays)[fn::kMaxStates], int64_t start, Count lanes) {
  using V = Lanes<T>;
  const auto load = [&](int s, int v) {
    return arrays[s] ? V::load(arrays[s] + start + v * V::kCount, lanes) : V(0);
  };
  V reaches[kVectors];
  for (int v = 0; v < kVectors; ++v) reaches[v] = load(1, v);
  catch_up.find_reaches(reaches);
  for (int v = 0; v < kVectors; ++v) {
    V weight = V::load(parameter + v * V::kCount, lanes);
    V states[] = {load(0, v), load(1, v), load(2, v)};
    catch_up(weight, states, reaches[v]);
    weight.store(parameter + v * V::kCount, lanes);
    for (int s = 0; s < fn::kMaxStates; ++s) {
      if (arrays[s]) states[s].store(arrays[s] + start + v * V::kCount, lanes);
    }
  }
}

}  // namespace

template <Isa, class T>
void update_rows(const UpdateArgs& args, const UpdateRows& rows) {
  std::visit(
      [&]<class Rule>(const Rule& rule) {
        if constexpr (fn::kUpdatesIn<Rule, T>) {
          constexpr RowStep kOwnStep = std::same_as<Rule, fn::Adagrad> ? RowStep::kScaleBySum
                                       : std::same_as<Rule, fn::Adam>  ? RowStep::kSkipIfZero
                                                                       : RowStep::kNone;
          rows.step == kOwnStep ? apply_in_dtype<T, kOwnStep>(rule, args, rows)
                                : apply_in_dtype<T, RowStep::kNone>(rule, args, rows);
        }
      },
      args.rule);
}

template <Isa, class T>
[[gnu::flatten]] void settle_rows(const SettleArgs& args, const StaleRows* stale, int64_t count) {
  constexpr int kAtOnce = 4;
  constexpr std::integral_constant<int64_t, Lanes<T>::kCount> kWhole;
  T* const states[] = {args.states[0].as<T>(), args.states[1].as<T>(), args.states[2].as<T>()};
  StagedParameter<T> parameter(args.parameter, args.rounding_seed);
  for (int64_t i = -kStaleAhead; i < count; ++i) {
    prefetch_stale_rows(args, stale, i, count);
    if (i < 0) continue;
    const fn::CatchUp<Lanes<T>, T> catch_up(
        reinterpret_cast<const fn::Gap<T>*>(args.gaps)[stale[i].stamp]);
    const int64_t start = stale[i].first * args.width;
    parameter.change(start, stale[i].count * args.width, [&](T* p, int64_t done, int64_t size) {
      int64_t j = 0;
      for (; j + kAtOnce * kWhole <= size; j += kAtOnce * kWhole)
        cross_gap<kAtOnce>(catch_up, p + j, states, start + done + j, kWhole);
      for_each_vector<T>(size - j, [&](int64_t k, auto lanes) {
        cross_gap<1>(catch_up, p + j + k, states, start + done + j + k, lanes);
      });
    });
  }
}

#define INSTANTIATE_SETTLING(T) \
  template void settle_rows<kIsa, T>(const SettleArgs&, const StaleRows*, int64_t);
LACUNA_FOR_FLOATING_TYPES(INSTANTIATE_SETTLING)

#define INSTANTIATE(T) template void update_rows<kIsa, T>(const UpdateArgs&, const UpdateRows&);
LACUNA_FOR_COMPUTE_TYPES(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lacuna::cpu
