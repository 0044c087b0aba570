#include "lacuna/sparse/cuda/backend.h"

#include <array>

#include "lacuna/sparse/cuda/kernels.h"
#include "lacuna/sparse/cuda/sparse_driver.h"
#include "lacuna/tensor/cuda/backend.h"
#include "lacuna/tensor/cuda/scratch.h"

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

// The pattern has `entries`, and the dense operands are `width` wide.
void run_in_library(Routine routine, const PlannedPattern& pattern, int64_t entries, int64_t width,
                    Input values, Input left, Input right) {
  // One of the three is the result. It is newly allocated and so already aligned, and is never
  // copied.
  const Aligned aligned_values(values, entries);
  const Aligned aligned_left(left, pattern.rows * width);
  const Aligned aligned_right(right, pattern.columns * width);
  const LibraryProduct product = {
      .routine = routine,
      .dtype = values.dtype,
      .rows = pattern.rows,
      .columns = pattern.columns,
      .entries = entries,
      .width = width,
      .row_array = routine == Routine::kSpmm ? pattern.row_of_each : pattern.offsets,
      .column_array = pattern.column_of_each,
      .values = aligned_values.data(),
      .left = aligned_left.data(),
      .right = aligned_right.data()};
  const Stream stream = current_stream(kCUDA);
  pattern.plans->with_plan(
      {kRoutineNames.at(static_cast<size_t>(routine)), product.dtype, width, stream},
      [&] { return sparse_driver().plan(product, stream.native_handle()); },
      [&](LibraryPlan& plan) { plan.run(product, stream.native_handle()); });
}

CsrMatrix with_values(CsrMatrix matrix, Input values) {
  matrix.values = values;
  return matrix;
}

void spmm_in_library(const SpmmArgs& args) {
  const bool in_order = args.weight_order.is_identity();
  const Scratch ordered(in_order ? 0 : args.entries, args.out.dtype);
  if (!in_order) {
    CudaBackend().move_rows({.out = ordered.elements(),
                             .to = {},
                             .out_rows = args.entries,
                             .in = args.weights,
                             .from = args.weight_order,
                             .in_rows = args.entries,
                             .planes = 1,
                             .count = args.entries,
                             .width = 1,
                             .in_stride = 1});
  }
  run_in_library(args.width == 1 ? Routine::kSpmv : Routine::kSpmm, *args.pattern, args.entries,
                 args.width, in_order ? args.weights : ordered.elements(), args.out, args.dense);
}

}  // namespace

bool CudaSparseBackend::plans(PatternProduct product, int64_t width) const {
  return product == PatternProduct::kSddmm || width <= kWidestLibrarySpmm;
}

void CudaSparseBackend::spmm(const SpmmArgs& args) {
  if (args.pattern) return spmm_in_library(args);
  const int64_t run_elements = args.entries / kRun * args.width;
  const Scratch runs(run_elements, args.out.dtype);
  visit_compute_dtype(args.out.dtype, [&]<class T>(T) {
    launch(run_elements, FoldRuns<T>{args, runs.as<T>()});
    launch(args.rows * args.width, FoldRows<T>{args, runs.as<T>()});
  });
}

void CudaSparseBackend::sddmm(const SddmmArgs& args) {
  if (args.pattern)
    return run_in_library(Routine::kSddmm, *args.pattern, args.entries, args.width, args.out,
                          args.a, args.b);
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

ProductIndices CudaSparseBackend::multiply_patterns(const CsrMatrix& a, const CsrMatrix& b) {
  // cuSPARSE has no purely symbolic product, so both operands get values of one.
  const int64_t count = larger(a.entries, b.entries);
  const Scratch ones(count, kFloat);
  CudaBackend().for_each(count, fn::Arange<double>{ones.elements(), 1, 0});
  return sparse_driver().multiply_patterns(
      with_values(a, ones.elements()), with_values(b, ones.elements()), current_native_stream());
}

void CudaSparseBackend::solve_triangular(const TriangularSolveArgs& args) {
  const Aligned values(args.matrix.values, args.matrix.entries);
  const Aligned right(args.right, args.matrix.rows * args.width);
  const DType dtype = args.out.dtype;
  sparse_driver().solve_triangular(with_values(args.matrix, {values.data(), dtype}), args.upper,
                                   {right.data(), dtype}, args.out, args.width,
                                   current_native_stream());
}

}  // namespace lacuna::cuda
