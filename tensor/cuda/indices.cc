#include <algorithm>
#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

#include "lacuna/tensor/cuda/backend.h"
#include "lacuna/tensor/cuda/kernels/kernel.h"
#include "lacuna/tensor/cuda/scratch.h"
#include "lacuna/tensor/runtime/cuda/transfer.h"
#include "lacuna/tensor/runtime/device_guard.h"

namespace lacuna::cuda {
namespace {

Scratch flags_of(int64_t size, const IndexTest& test) {
  Scratch flags(size, kBool);
  std::visit(
      [&]<class Test>(const Test& chosen) { launch(size, Flag<Test>{chosen, flags.as<bool>()}); },
      test);
  return flags;
}

// A fault is described long after the call has returned. The texts come from Lacuna's own code, so
// there are few.
std::string_view lasting(std::string_view text) {
  static constinit std::mutex mutex;
  static auto* const texts = new std::set<std::string, std::less<>>;
  const std::scoped_lock lock(mutex);
  const auto found = texts->find(text);
  return found != texts->end() ? *found : *texts->emplace(text).first;
}

}  // namespace

void CudaBackend::for_each(int64_t size, const IndexKernel& kernel) {
  std::visit([&]<class Body>(const Body& chosen) { launch(size, OnEach<Body>{chosen}); }, kernel);
}

int64_t CudaBackend::count_if(int64_t size, const IndexTest& test) {
  const Scratch flags = flags_of(size, test);
  const Scratch total(1, kLong);
  reduce({Fold::kSum, total.elements(), flags.elements(), 1, size, 1});
  int64_t count = 0;
  download(&count, total.as<int64_t>(), sizeof count);
  return count;
}

void CudaBackend::list_if(int64_t size, const IndexTest& test, Output out) {
  const Scratch flags = flags_of(size, test);
  dense_call().list_flagged(flags.as<bool>(), size, out, current_native_stream());
}

void CudaBackend::running_sum(int64_t* numbers, int64_t count) {
  dense_call().inclusive_sum(numbers, count, current_native_stream());
}

void CudaBackend::sort(const SortArgs& args) {
  const Scratch positions(args.payloads.data ? 0 : args.count, args.order.dtype);
  if (!args.payloads.data) for_each(args.count, fn::Arange<int64_t>{positions.elements(), 0, 1});
  dense_call().sort_pairs({args.sorted, args.order, args.keys,
                           args.payloads.data ? args.payloads : positions.elements(), args.count,
                           std::max(args.bits, 1)},
                          current_native_stream());
}

void CudaBackend::check(const CheckArgs& args) {
  const bool are_offsets = args.requirement.kind == Requirement::Kind::kOffsets;
  Check kernel = {args, begin_check(), are_offsets ? ticket_counters() : nullptr};
  kernel.args.requirement.op = lasting(args.requirement.op);
  kernel.args.requirement.what = lasting(args.requirement.what);
  launch(args.count, kernel);
  // These have no harmless stand-in to go on with.
  if (are_offsets ? args.count == 1 && args.requirement.bound > 1 : args.requirement.bound == 0)
    current_stream(kCUDA).synchronize();
}

void pass_on_error(Device to) {
  if (check_clock() == 0) return;
  const Stream source = current_stream(kCUDA);
  const Stream destination = current_stream(to);
  const Address word = {reinterpret_cast<std::byte*>(error_word()), source.device()};
  const DeviceGuard there(to);
  const Scratch copy(1, kInt);
  source.wait(destination);
  {
    const DeviceGuard here(source.device());
    driver().copy({copy.elements().data, to}, word, sizeof(uint32_t), source.native_handle());
  }
  destination.wait(source);
  launch(1, InheritError{error_word(), copy.as<uint32_t>()});
}

}  // namespace lacuna::cuda
