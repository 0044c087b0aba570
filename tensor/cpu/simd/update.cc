#include <variant>

#include "lacuna/tensor/cpu/simd/lanes.h"
#include "lacuna/tensor/cpu/simd/loops.h"
#include "lacuna/tensor/cpu/simd/prefetch.h"
#include "lacuna/tensor/kernels/stochastic_rounding.h"

namespace lacuna::cpu {
namespace {

// Takes its arguments by value, so that the compiler knows that no store changes them.
template <class Rule, class T>
[[gnu::flatten]] void apply_to_rows(const Rule rule, const UpdateRows<T> job) {
  using V = Lanes<T>;
  constexpr int64_t kAhead = kPrefetchDistance / (1 + Rule::kStates);
  for (int64_t i = 0; i < job.count; ++i) {
    if (job.first + i + kAhead < job.listed) {
      const int64_t ahead = job.rows[job.first + i + kAhead] * job.width;
      prefetch_row(job.parameter + ahead, job.width);
      for (int s = 0; s < Rule::kStates; ++s) prefetch_row(job.states[s] + ahead, job.width);
    }
    const int64_t row = job.rows[job.first + i] * job.width;
    for_each_vector<T>(job.width, [&](int64_t j, auto count) {
      V parameter = V::load(job.parameter + row + j, count);
      V states[fn::kMaxStates];
      for (int s = 0; s < Rule::kStates; ++s) states[s] = V::load(job.states[s] + row + j, count);
      const V gradient = job.gradient ? V::load(job.gradient + i * job.width + j, count) : V(0);
      rule(parameter, gradient, states);
      parameter.store(job.parameter + row + j, count);
      for (int s = 0; s < Rule::kStates; ++s) states[s].store(job.states[s] + row + j, count);
    });
  }
}

}  // namespace

template <Isa, class T>
void update_rows(const UpdateRule& rule, const UpdateRows<T>& rows) {
  std::visit(
      [&]<class Rule>(const Rule& chosen) {
        if constexpr (fn::kUpdatesIn<Rule, T>) apply_to_rows(chosen, rows);
      },
      rule);
}

template <Isa>
[[gnu::flatten]] void round_stochastically(float* x, int64_t count, DType dtype, uint32_t seed,
                                           int64_t position) {
  for (int64_t i = 0; i < count; ++i)
    x[i] = fn::round_stochastically(x[i], dtype, seed, position + i);
}

template void round_stochastically<kIsa>(float*, int64_t, DType, uint32_t, int64_t);

#define INSTANTIATE(T) template void update_rows<kIsa>(const UpdateRule&, const UpdateRows<T>&);
LACUNA_FOR_COMPUTE_TYPES(INSTANTIATE)

}  // namespace lacuna::cpu
