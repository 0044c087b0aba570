#include "lacuna/tensor/dense/indices.h"

#include <optional>

#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/launch.h"
#include "lacuna/tensor/dense/reduce.h"
#include "lacuna/tensor/dense/views.h"
#include "lacuna/tensor/runtime/error.h"

namespace lacuna::dense {
namespace {

DenseTensor new_indices(int64_t count, int64_t largest, Device device) {
  return DenseTensor::empty(count, index_dtype(largest), device);
}

void for_each(const Launch& launch, int64_t size, const IndexKernel& kernel) {
  if (size > 0) launch->for_each(size, kernel);
}

int64_t count_if(const Launch& launch, int64_t size, const IndexTest& test) {
  return size > 0 ? launch->count_if(size, test) : 0;
}

DenseTensor list_if(const Launch& launch, int64_t size, const IndexTest& test, int64_t count) {
  DenseTensor positions = new_indices(count, size, launch.device());
  if (count > 0) launch->list_if(size, test, launch.write(positions));
  return positions;
}

DenseTensor search(const DenseTensor& sorted, const DenseTensor& wanted, bool exact) {
  DenseTensor out = new_indices(wanted.numel(), sorted.numel(), wanted.device());
  const Launch launch("search", out.device());
  for_each(launch, out.numel(),
           fn::Search{launch.write(out), launch.read(sorted), sorted.numel(), launch.read(wanted),
                      exact});
  return out;
}

DenseTensor checked_copy(const Requirement& requirement, const DenseTensor& x, int64_t count,
                         std::optional<int64_t> ignored = {}) {
  if (x.dtype() != kLong && x.dtype() != kInt)
    fail(requirement.op, requirement.what, " must be Long or Int, not ", x.dtype());
  DenseTensor out = new_indices(count, requirement.bound, x.device());
  if (count == 0) return out;
  const DenseTensor flat = contiguous(x);
  const Launch launch(requirement.op, x.device());
  launch->check({.requirement = requirement,
                 .out = launch.write(out),
                 .in = launch.read(flat),
                 .given = x.numel(),
                 .count = count,
                 .ignores = ignored.has_value(),
                 .ignored = ignored.value_or(0)});
  return out;
}

}  // namespace

DenseTensor checked_indices(std::string_view op, std::string_view what, const DenseTensor& indices,
                            int64_t bound, std::optional<int64_t> ignored) {
  return checked_copy({Requirement::Kind::kIndices, op, what, bound}, indices, indices.numel(),
                      ignored);
}

DenseTensor checked_offsets(std::string_view op, std::string_view what, const DenseTensor& offsets,
                            int64_t count, bool has_end) {
  return checked_copy({Requirement::Kind::kOffsets, op, what, count + 1}, offsets,
                      larger(offsets.numel() + !has_end, 1));
}

void check_none(std::string_view op, std::string_view message, const DenseTensor& failures) {
  if (failures.numel() == 0) return;
  const DenseTensor any = reduce(op, Fold::kMax, reshape(failures, failures.numel()), 0);
  checked_copy({Requirement::Kind::kZeros, op, message, 1}, any, 1);
}

DenseTensor arange(int64_t count, Scalar start, Scalar step, DType dtype, Device device) {
  DenseTensor out = DenseTensor::empty(count, dtype, device);
  const Launch launch("arange", out.device());
  const auto fill = [&]<class T>(T) {
    for_each(launch, count, fn::Arange<T>{launch.write(out), start.to<T>(), step.to<T>()});
  };
  if (start.dtype() == kDouble || step.dtype() == kDouble) {
    fill(double{});
  } else {
    fill(int64_t{});
  }
  return out;
}

DenseTensor ravel(const DenseTensor& major, const DenseTensor& minor, int64_t size, int64_t bound) {
  DenseTensor out = new_indices(minor.numel(), bound, minor.device());
  const Launch launch("ravel", out.device());
  for_each(launch, out.numel(),
           fn::Ravel{launch.write(out), launch.read(major), launch.read(minor), size});
  return out;
}

std::pair<DenseTensor, DenseTensor> unravel(const DenseTensor& keys, int64_t size, int64_t bound) {
  DenseTensor major = new_indices(keys.numel(), bound / larger(size, 1), keys.device());
  DenseTensor minor = new_indices(keys.numel(), size, keys.device());
  const Launch launch("unravel", keys.device());
  for_each(launch, keys.numel(),
           fn::Unravel{launch.write(major), launch.write(minor), launch.read(keys), size});
  return {std::move(major), std::move(minor)};
}

DenseTensor locate(std::string_view op, const DenseTensor& chosen, IntArrayRef sizes, int64_t dim,
                   IntArrayRef strides, int64_t bound) {
  DenseTensor out = new_indices(chosen.numel(), bound, chosen.device());
  const Launch launch(op, out.device());
  fn::Locate kernel = {launch.write(out), launch.read(chosen), sizes.empty() ? 0 : strides[dim]};
  for (int64_t d = std::ssize(sizes); d-- > 0;) {
    if (sizes[d] <= 1) continue;
    if (kernel.rank == fn::Locate::kMaxRank)
      fail(op, "shape ", sizes, " has more than ", kernel.rank, " dimensions above 1");
    kernel.sizes[kernel.rank] = sizes[d];
    kernel.strides[kernel.rank++] = d == dim ? 0 : strides[d];
  }
  for_each(launch, out.numel(), kernel);
  return out;
}

DenseTensor count_below(const DenseTensor& sorted, const DenseTensor& wanted) {
  return search(sorted, wanted, /*exact=*/false);
}

DenseTensor find(const DenseTensor& sorted, const DenseTensor& wanted) {
  return search(sorted, wanted, /*exact=*/true);
}

DenseTensor label_segments(const DenseTensor& offsets, int64_t count, const DenseTensor& places) {
  const int64_t segments = offsets.numel() - 1;
  DenseTensor out = new_indices(count, segments, offsets.device());
  const Launch launch("label_segments", out.device());
  for_each(
      launch, count,
      fn::LabelMembers{launch.write(out), launch.read(offsets), segments, launch.read(places)});
  return out;
}

DenseTensor segment_lengths(const DenseTensor& offsets) {
  DenseTensor lengths = offsets.new_empty(offsets.numel() - 1);
  const Launch launch("segment_lengths", offsets.device());
  for_each(launch, lengths.numel(),
           fn::MeasureSegment{launch.write(lengths), launch.read(offsets), {}});
  return lengths;
}

Segments take_segments(const Segments& from, const DenseTensor& chosen, int64_t bound) {
  const int64_t count = chosen.numel();
  const Launch launch("take_segments", chosen.device());
  Segments taken;
  taken.offsets = zeros(count + 1, kLong, chosen.device());
  if (count > 0) {
    const Output lengths = launch.write(slice(taken.offsets, 0, 1, count));
    launch->for_each(count,
                     fn::MeasureSegment{lengths, launch.read(from.offsets), launch.read(chosen)});
    launch->running_sum(lengths.as<int64_t>(), count);
  }
  taken.members = new_indices(item(taken.offsets, count).to<int64_t>(), bound, chosen.device());
  for_each(
      launch, taken.members.numel(),
      fn::CopyMembers{launch.write(taken.members), launch.read(taken.offsets), count,
                      launch.read(from.members), launch.read(from.offsets), launch.read(chosen)});
  return taken;
}

DenseTensor true_positions(const DenseTensor& mask) {
  const DenseTensor flags = contiguous(mask);
  const Launch launch("nonzero", mask.device());
  const fn::IsTrue is_true = {launch.read(flags).as<bool>()};
  return list_if(launch, mask.numel(), is_true, count_if(launch, mask.numel(), is_true));
}

bool is_sorted(const DenseTensor& keys) {
  const Launch launch("is_sorted", keys.device());
  return count_if(launch, keys.numel() - 1, fn::Descends{launch.read(keys)}) == 0;
}

bool ascend_strictly(const Segments& segments) {
  const Launch launch("is_sorted", segments.offsets.device());
  const Input keys = launch.read(segments.members);
  return count_if(launch, segments.members.numel() - 1, fn::Stalls{keys}) ==
         count_if(launch, segments.offsets.numel() - 1,
                  fn::StallsAtStart{launch.read(segments.offsets), keys});
}

DenseTensor run_offsets(const DenseTensor& sorted) {
  const int64_t size = sorted.numel() + 1;
  const Launch launch("run_offsets", sorted.device());
  const fn::BoundsRun bounds_run = {launch.read(sorted), sorted.numel()};
  const int64_t count = count_if(launch, size, bounds_run);
  return count == size ? DenseTensor() : list_if(launch, size, bounds_run, count);
}

Sorted sort_keys(const DenseTensor& keys, int64_t bound, const DenseTensor& payloads) {
  const int64_t count = keys.numel();
  Sorted result = {keys.new_empty(count), payloads.defined()
                                              ? payloads.new_empty(count)
                                              : new_indices(count, count, keys.device())};
  if (count == 0) return result;
  const Launch launch("sort", keys.device());
  launch->sort({launch.write(result.keys), launch.write(result.order), launch.read(keys), count,
                bits_for(bound), launch.read(payloads)});
  return result;
}

}  // namespace lacuna::dense
