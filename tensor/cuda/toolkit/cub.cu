#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>

#include "lacuna/tensor/cuda/scratch.h"
#include "lacuna/tensor/cuda/toolkit/toolkit_driver.h"
#include "lacuna/tensor/runtime/cuda/toolkit/status.h"
#include "lacuna/tensor/support/integers.h"

namespace lacuna::cuda {
namespace {

// CUB is called twice: to learn how much workspace it needs, and then to run.
template <class Call>
void with_workspace(std::string_view name, const Call& call) {
  size_t bytes = 0;
  check(name, call(nullptr, bytes));
  const Scratch workspace = workspace_of(bytes);
  check(name, call(workspace.elements().data, bytes));
}

// Indices are never negative, so they sort as unsigned numbers, whose high bits can be left out.
template <class Visitor>
void visit_index_width(DType dtype, const Visitor& visitor) {
  dtype == kLong ? visitor(uint64_t{}) : visitor(uint32_t{});
}

template <class Key, class Value>
void sort_as(const PairSort& sort, NativeStream stream) {
  with_workspace("cub::DeviceRadixSort", [&](void* workspace, size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(
        workspace, bytes, sort.keys.as<Key>(), sort.sorted_keys.as<Key>(), sort.values.as<Value>(),
        sort.sorted_values.as<Value>(), static_cast<Value>(sort.count), 0, sort.bits, stream);
  });
}

}  // namespace

void ToolkitDenseDriver::sort_pairs(const PairSort& sort, NativeStream stream) {
  visit_index_width(sort.keys.dtype, [&]<class Key>(Key) {
    visit_index_width(sort.values.dtype,
                      [&]<class Value>(Value) { sort_as<Key, Value>(sort, stream); });
  });
}

void ToolkitDenseDriver::inclusive_sum(int64_t* numbers, int64_t count, NativeStream stream) {
  with_workspace("cub::DeviceScan", [&](void* workspace, size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(workspace, bytes, numbers, numbers, count, stream);
  });
}

void ToolkitDenseDriver::list_flagged(const bool* flags, int64_t count, Output out,
                                      NativeStream stream) {
  const Scratch listed(1, kLong);
  visit_index_width(out.dtype, [&]<class Index>(Index) {
    with_workspace("cub::DeviceSelect", [&](void* workspace, size_t& bytes) {
      return cub::DeviceSelect::Flagged(workspace, bytes, thrust::counting_iterator<Index>(0),
                                        flags, out.as<Index>(), listed.as<int64_t>(), count,
                                        stream);
    });
  });
}

}  // namespace lacuna::cuda
