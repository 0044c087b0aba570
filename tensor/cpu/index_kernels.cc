#include <atomic>
#include <numeric>
#include <variant>

#include "lacuna/tensor/cpu/backend.h"
#include "lacuna/tensor/runtime/host/scratch.h"
#include "lacuna/tensor/runtime/host/thread_pool.h"

namespace lacuna::cpu {
namespace {

template <class Kernel>
int64_t work_of(const Kernel& kernel) {
  if constexpr (requires { kernel.run; }) return 4 * kernel.run;
  return 4;
}

// Kernels and tests are taken by value, so that the compiler can hoist their checks of index width.

template <class Kernel>
void run_range(const Kernel kernel, int64_t begin, int64_t end) {
  run_on_range(kernel, begin, end);
}

template <class Test>
int64_t count_range(const Test test, int64_t begin, int64_t end) {
  int64_t count = 0;
  for (int64_t i = begin; i < end; ++i) count += test(i);
  return count;
}

// Branch-free stream compaction: writes every candidate, but advances only past those that pass.
template <class Test>
void list_range(const Test test, int64_t i, const IndexOutput out, int64_t slot, int64_t end_slot) {
  for (; slot < end_slot; ++i) {
    out.set(slot, i);
    slot += test(i);
  }
}

// Returns whether all is well. Most of the time goes to indices, so their loop is made to
// vectorise.
bool check_range(const CheckArgs args, int64_t begin, int64_t end) {
  const IndexOutput out = args.out;
  int64_t bad = 0;
  if (args.requirement.kind == Requirement::Kind::kIndices && !args.ignores) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t index = args.in[i];
      bad |= index | (args.requirement.bound - 1 - index);
      out.set(i, index);
    }
    return bad >= 0;
  }
  for (int64_t i = begin; i < end; ++i) {
    bad += args.is_bad(i);
    out.set(i, args.safe_value(i));
  }
  return bad == 0;
}

}  // namespace

void CpuBackend::check(const CheckArgs& args) {
  std::atomic<bool> is_well = true;
  parallel_for(args.count, kChunkWork, [&](int64_t begin, int64_t end) {
    if (!check_range(args, begin, end)) is_well = false;
  });
  for (int64_t i = 0; !is_well && i < args.count; ++i) {
    if (args.is_bad(i)) args.fault_at(i).raise();
  }
}

void CpuBackend::running_sum(int64_t* numbers, int64_t count) {
  std::partial_sum(numbers, numbers + count, numbers);
}

void CpuBackend::for_each(int64_t size, const IndexKernel& kernel) {
  std::visit(
      [&]<class Kernel>(const Kernel& chosen) {
        parallel_for(size, grain_for(work_of(chosen)),
                     [&](int64_t begin, int64_t end) { run_range(chosen, begin, end); });
      },
      kernel);
}

int64_t CpuBackend::count_if(int64_t size, const IndexTest& test) {
  std::atomic<int64_t> total = 0;
  parallel_for(size, kChunkWork, [&](int64_t begin, int64_t end) {
    total += std::visit([&](const auto& chosen) { return count_range(chosen, begin, end); }, test);
  });
  return total;
}

void CpuBackend::list_if(int64_t size, const IndexTest& test, Output out) {
  const int64_t chunks = ceil_div(size, kChunkWork);
  const Scratch<int64_t> slots(chunks + 1);
  std::visit(
      [&](const auto& chosen) {
        slots[0] = 0;
        parallel_for(size, kChunkWork, [&](int64_t begin, int64_t end) {
          slots[begin / kChunkWork + 1] = count_range(chosen, begin, end);
        });
        std::partial_sum(slots.data(), slots.data() + chunks + 1, slots.data());
        parallel_each(chunks, kChunkWork, [&](int64_t chunk) {
          list_range(chosen, chunk * kChunkWork, out, slots[chunk], slots[chunk + 1]);
        });
      },
      test);
}

}  // namespace lacuna::cpu
