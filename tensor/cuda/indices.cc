#include <algorithm>

#include "lacuna/tensor/cuda/backend.h"
#include "lacuna/tensor/cuda/kernels/kernel.h"
#include "lacuna/tensor/cuda/scratch.h"
#include "lacuna/tensor/runtime/cuda/transfer.h"

namespace lacuna::cuda {
namespace {

Scratch flags_of(int64_t size, const IndexTest& test) {
  Scratch flags(size, kBool);
  std::visit(
      [&]<class Test>(const Test& chosen) { launch(size, Flag<Test>{chosen, flags.as<bool>()}); },
      test);
  return flags;
}

}  // namespace

void CudaBackend::for_each(int64_t size, const IndexKernel& kernel) {
  std::visit([&](const auto& chosen) { launch(size, chosen); }, kernel);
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
  dense_driver().list_flagged(flags.as<bool>(), size, out, current_native_stream());
}

void CudaBackend::running_sum(int64_t* numbers, int64_t count) {
  dense_driver().inclusive_sum(numbers, count, current_native_stream());
}

void CudaBackend::sort(const SortArgs& args) {
  const Scratch positions(args.count, args.order.dtype);
  launch(args.count, fn::Arange<int64_t>{positions.elements(), 0, 1});
  dense_driver().sort_pairs({args.sorted, args.order, args.keys, positions.elements(), args.count,
                             std::max(args.bits, 1)},
                            current_native_stream());
}

}  // namespace lacuna::cuda
