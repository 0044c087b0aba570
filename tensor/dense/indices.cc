#include "lacuna/tensor/dense/indices.h"

#include <bit>
#include <optional>

#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/launch.h"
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

std::optional<int64_t> first_if(const Launch& launch, int64_t size, const IndexTest& test) {
  const int64_t count = count_if(launch, size, test);
  if (count == 0) return std::nullopt;
  return item(list_if(launch, size, test, count), 0).to<int64_t>();
}

DenseTensor search(const DenseTensor& sorted, const DenseTensor& wanted, bool exact) {
  DenseTensor out = new_indices(wanted.numel(), sorted.numel(), wanted.device());
  const Launch launch("search", out.device());
  const fn::Search kernel = {launch.write(out),   launch.read(sorted), sorted.numel(),
                             launch.read(wanted), out.numel(),         exact};
  for_each(launch, ceil_div(out.numel(), kernel.run), kernel);
  return out;
}

}  // namespace

DenseTensor checked_indices(std::string_view op, std::string_view what, const DenseTensor& indices,
                            int64_t bound) {
  if (indices.dtype() != kLong && indices.dtype() != kInt) {
    fail(op, what, " must be Long or Int, not ", indices.dtype());
  }
  const int64_t size = indices.numel();
  const DenseTensor flat = reshape(contiguous(indices), size);
  const Launch launch(op, flat.device());
  // Meta tensors have no values to be wrong.
  const int64_t checked = flat.device().is_meta() ? 0 : size;
  if (const auto i = first_if(launch, checked, fn::IsOutside{launch.read(flat), bound})) {
    fail(op, what, " must be in [0, ", bound, "), but the one at position ", *i, " is ",
         item(flat, *i).to<int64_t>());
  }
  return clone(flat, index_dtype(bound));
}

DenseTensor checked_offsets(std::string_view op, std::string_view what, const DenseTensor& offsets,
                            int64_t count) {
  DenseTensor own = checked_indices(op, what, offsets, count + 1);
  if (own.device().is_meta()) return own;
  const auto at = [&](int64_t i) { return item(own, i).to<int64_t>(); };
  const int64_t last = own.numel() - 1;
  if (at(0) != 0) fail(op, what, " must start at 0, not ", at(0));
  const Launch launch(op, own.device());
  if (const auto i = first_if(launch, last, fn::Descends{launch.read(own)})) {
    fail(op, what, " must not decrease, but go from ", at(*i), " to ", at(*i + 1),
         " after position ", *i);
  }
  if (at(last) != count)
    fail(op, what, " must end at the number of entries, ", count, ", not ", at(last));
  return own;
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
  fn::Locate kernel = {launch.write(out), launch.read(chosen), sizes.empty() ? 0 : strides[dim],
                       out.numel()};
  for (int64_t d = std::ssize(sizes); d-- > 0;) {
    if (sizes[d] <= 1) continue;
    if (kernel.rank == fn::Locate::kMaxRank)
      fail(op, "shape ", sizes, " has more than ", kernel.rank, " dimensions above 1");
    kernel.sizes[kernel.rank] = sizes[d];
    kernel.strides[kernel.rank++] = d == dim ? 0 : strides[d];
  }
  for_each(launch, ceil_div(out.numel(), kernel.run), kernel);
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
  for_each(launch, segments,
           fn::LabelSegment{launch.write(out), launch.read(offsets), launch.read(places)});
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
      launch, count,
      fn::CopySegment{launch.write(taken.members), launch.read(taken.offsets),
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
  const fn::SegmentIsUnsorted test = {launch.read(segments.offsets), launch.read(segments.members)};
  return count_if(launch, segments.offsets.numel() - 1, test) == 0;
}

DenseTensor run_offsets(const DenseTensor& sorted) {
  const int64_t size = sorted.numel() + 1;
  const Launch launch("run_offsets", sorted.device());
  const fn::BoundsRun bounds_run = {launch.read(sorted), sorted.numel()};
  const int64_t count = count_if(launch, size, bounds_run);
  return count == size ? DenseTensor() : list_if(launch, size, bounds_run, count);
}

Sorted sort_keys(const DenseTensor& keys, int64_t bound) {
  const int64_t count = keys.numel();
  Sorted result = {keys.new_empty(count), new_indices(count, count, keys.device())};
  if (count == 0) return result;
  const Launch launch("sort", keys.device());
  const auto bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(bound - 1)));
  launch->sort(
      {launch.write(result.keys), launch.write(result.order), launch.read(keys), count, bits});
  return result;
}

}  // namespace lacuna::dense
