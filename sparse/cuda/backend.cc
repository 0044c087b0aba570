#include "lacuna/sparse/cuda/backend.h"

#include <algorithm>
#include <array>

#include "lacuna/sparse/cuda/driver.h"
#include "lacuna/sparse/cuda/kernels.h"
#include "lacuna/sparse/entry_list.h"
#include "lacuna/tensor/cuda/memory.h"
#include "lacuna/tensor/launch.h"
#include "lacuna/tensor/ops/copy.h"
#include "lacuna/tensor/ops/indices.h"

// cuSPARSE takes the products of a pattern for which it has an algorithm that gives the same bits
// in every run. Our own kernels take the rest: lookups and segment reductions, whose lists may have
// repeats; integers; 64-bit indices; and wide SpMM.

namespace lacuna::cuda {
namespace {

using Routine = LibraryProduct::Routine;
constexpr std::array kRoutineNames = {"spmv", "spmm", "sddmm"};

// The only SpMM of cuSPARSE 12.6 that is deterministic is meant for column-major operands. From a
// warp's width up, a row-major one suits our own kernel, whose warps read whole rows.
constexpr int64_t kWidestLibrarySpmm = 31;

template <class Body>
void launch(int64_t threads, const Body& body) {
  if (threads > 0) sparse_driver().launch({body}, threads, current_native_stream());
}

// cuSPARSE needs one width for both index arrays, and has faults near the end of 32 bits.
DType library_index(const EntryList& pattern) {
  return dense::index_dtype(larger(pattern.count(), std::ranges::max(pattern.sizes())));
}

bool suits_library(const EntryList* pattern, DType dtype) {
  return pattern && is_floating_point(dtype) && library_index(*pattern) == kInt;
}

// Declines a pattern that holds small indices in 64 bits.
bool try_library(Routine routine, const EntryList& pattern, int64_t width, Input values, Input left,
                 Input right) {
  const DenseTensor& row_array =
      routine == Routine::kSpmm ? pattern.coordinate(0) : pattern.offsets();
  if (row_array.dtype() != kInt || pattern.coordinate(1).dtype() != kInt) return false;

  const Launch arrays("matmul", pattern.device());
  const int64_t rows = pattern.sizes()[0];
  const int64_t columns = pattern.sizes()[1];
  // Whichever of the three is the result is new, and so aligned already.
  const Aligned aligned_values(values, pattern.count());
  const Aligned aligned_left(left, rows * width);
  const Aligned aligned_right(right, columns * width);
  const LibraryProduct product = {.routine = routine,
                                  .dtype = values.dtype,
                                  .rows = rows,
                                  .columns = columns,
                                  .entries = pattern.count(),
                                  .width = width,
                                  .row_array = arrays.read(row_array).as<int32_t>(),
                                  .column_array = arrays.read(pattern.coordinate(1)).as<int32_t>(),
                                  .values = aligned_values.data(),
                                  .left = aligned_left.data(),
                                  .right = aligned_right.data()};
  const Stream stream = current_stream(pattern.device());
  pattern.plans().with_plan(
      {kRoutineNames.at(static_cast<size_t>(routine)), product.dtype, width, stream},
      [&] { return sparse_driver().plan(product, stream.native_handle()); },
      [&](LibraryPlan& plan) { plan.run(product, stream.native_handle()); });
  return true;
}

// A pattern's arrays in one width.
class CsrArrays {
 public:
  CsrArrays(const EntryList& pattern, DType index)
      : pattern_(pattern),
        offsets_(dense::cast(pattern.offsets(), index)),
        columns_(dense::cast(pattern.coordinate(1), index)) {}

  LibraryMatrix with_values(Input values) const {
    const Launch launch("matmul", pattern_.device());
    return {pattern_.sizes()[0],   pattern_.sizes()[1],   pattern_.count(),
            launch.read(offsets_), launch.read(columns_), values};
  }

 private:
  const EntryList& pattern_;
  DenseTensor offsets_;
  DenseTensor columns_;
};

}  // namespace

void CudaSparseBackend::spmm(const SpmmArgs& args) {
  if (args.weights.data && args.width <= kWidestLibrarySpmm &&
      suits_library(args.pattern, args.out.dtype)) {
    const bool in_order = args.weight_order.is_identity();
    const Scratch ordered(in_order ? 0 : args.entries, args.out.dtype);
    if (!in_order)
      backend_for(kCUDA).move_rows({ordered.elements(),
                                    {},
                                    args.entries,
                                    args.weights,
                                    args.weight_order,
                                    args.entries,
                                    1,
                                    args.entries,
                                    1,
                                    1});
    if (try_library(args.width == 1 ? Routine::kSpmv : Routine::kSpmm, *args.pattern, args.width,
                    in_order ? args.weights : ordered.elements(), args.out, args.dense))
      return;
  }
  const int64_t run_elements = args.entries / kRun * args.width;
  const Scratch runs(run_elements, args.out.dtype);
  visit_compute_dtype(args.out.dtype, [&]<class T>(T) {
    launch(run_elements, FoldRuns<T>{args, runs.as<T>()});
    launch(args.rows * args.width, FoldRows<T>{args, runs.as<T>()});
  });
}

void CudaSparseBackend::sddmm(const SddmmArgs& args) {
  // The library needs offsets, which may not cost more than the entries.
  if (suits_library(args.pattern, args.out.dtype) && args.pattern->sizes()[0] <= args.entries &&
      try_library(Routine::kSddmm, *args.pattern, args.width, args.out, args.a, args.b)) {
    return;
  }
  visit_compute_dtype(args.out.dtype,
                      [&]<class T>(T) { launch(args.entries, SampleProduct<T>{args}); });
}

void CudaSparseBackend::sparse_sddmm(const SparseSddmmArgs& args) {
  visit_compute_dtype(args.out.dtype,
                      [&]<class T>(T) { launch(args.entries, SparseDot<T>{args}); });
}

// cuSPARSE's form of SpGEMM that reuses a pattern is deprecated, so it only finds the pattern.
void CudaSparseBackend::spgemm(const SpgemmArgs& args) {
  visit_compute_dtype(args.out.dtype,
                      [&]<class T>(T) { launch(args.entries, MultiplyEntry<T>{args}); });
}

dense::Segments CudaSparseBackend::multiply_patterns(const EntryList& a, const EntryList& b) {
  const DType index = promote_types(library_index(a), library_index(b));
  const DenseTensor ones = dense::full(larger(a.count(), b.count()), 1, kFloat, a.device());
  const Input values = Launch("matmul", a.device()).read(ones);
  return sparse_driver().multiply_patterns(CsrArrays(a, index).with_values(values),
                                           CsrArrays(b, index).with_values(values),
                                           current_native_stream());
}

void CudaSparseBackend::solve_triangular(const TriangularSolveArgs& args) {
  const EntryList& pattern = *args.pattern;
  const Aligned values(args.values, pattern.count());
  const Aligned right(args.right, pattern.sizes()[0] * args.width);
  const DType dtype = args.out.dtype;
  sparse_driver().solve_triangular(
      CsrArrays(pattern, library_index(pattern)).with_values({values.data(), dtype}), args.upper,
      {right.data(), dtype}, args.out, args.width, current_native_stream());
}

}  // namespace lacuna::cuda
