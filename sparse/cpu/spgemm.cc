// Products of two sparse matrices, row by row (Gustavson, 1978).

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "lacuna/sparse/cpu/backend.h"
#include "lacuna/sparse/kernels/sparse_dot.h"
#include "lacuna/tensor/runtime/host/scratch.h"
#include "lacuna/tensor/runtime/host/thread_pool.h"
#include "lacuna/tensor/runtime/threads.h"

namespace lacuna::cpu {
namespace {

// Splits the rows into bands for the threads. Each band needs a dense accumulator as wide as the
// result, so there are few. No row is split, so their number does not affect the result.
template <class Body>
void for_each_band(int64_t rows, int64_t entries, const Body& body) {
  const int64_t threads = get_num_threads();
  const int64_t bands = threads == 1 ? 1 : smaller(4 * threads, ceil_div(16 * entries, kChunkWork));
  parallel_for(rows, ceil_div(rows, bands), body);
}

// Calls `visit(entry of a, entry of b)` for each term of a row of a × b.
template <class Visit>
void for_each_term(const CsrInput a, const CsrInput b, int64_t row, const Visit& visit) {
  for (int64_t p = a.offsets[row], last = a.offsets[row + 1]; p < last; ++p) {
    const int64_t inner = a.columns[p];
    for (int64_t q = b.offsets[inner], end = b.offsets[inner + 1]; q < end; ++q) visit(p, q);
  }
}

}  // namespace

ProductIndices CpuSparseBackend::multiply_patterns(const CsrMatrix& a, const CsrMatrix& b) {
  const CsrInput left = {a.offsets, a.column_array, {}};
  const CsrInput right = {b.offsets, b.column_array, {}};
  const int64_t rows = a.rows;
  const int64_t columns = b.columns;
  const auto for_each_row = [&](const auto& use_columns) {
    for_each_band(rows, a.entries, [&](int64_t begin, int64_t end) {
      const Scratch<int64_t> last_row(columns);
      const Scratch<int64_t> found(columns + 1);
      std::fill_n(last_row.data(), columns, -1);
      for (int64_t row = begin; row < end; ++row) {
        int64_t count = 0;
        for_each_term(left, right, row, [&](int64_t, int64_t q) {
          const int64_t column = found[count] = right.columns[q];
          count += std::exchange(last_row[column], row) != row;
        });
        use_columns(row, std::span(found.data(), count));
      }
    });
  };

  const IndexArray row_offsets(rows + 1, kLong, kCPU);
  auto* offsets = row_offsets.elements().as<int64_t>();
  offsets[0] = 0;
  for_each_row(
      [&](int64_t row, std::span<int64_t> found) { offsets[row + 1] = std::ssize(found); });
  std::partial_sum(offsets, offsets + rows + 1, offsets);

  const IndexArray row_columns(offsets[rows], b.column_array.dtype, kCPU);
  const IndexOutput members = row_columns.elements();
  for_each_row([&](int64_t row, std::span<int64_t> found) {
    std::ranges::sort(found);
    for (int64_t k = offsets[row]; const int64_t column : found) members.set(k++, column);
  });
  return {row_offsets, row_columns};
}

void CpuSparseBackend::spgemm(const SpgemmArgs& args) {
  visit_compute_dtype(args.out.dtype, [&]<class T>(T) {
    for_each_band(args.rows, args.entries, [args](int64_t begin, int64_t end) {
      const Scratch<LongSum<T>> totals(args.columns);
      std::fill_n(totals.data(), args.columns, 0);
      for (int64_t row = begin; row < end; ++row) {
        for_each_term(args.a, args.b, row, [&](int64_t p, int64_t q) {
          totals[args.b.columns[q]] += args.a.values.as<T>()[p] * args.b.values.as<T>()[q];
        });
        for (int64_t k = args.out_offsets[row], last = args.out_offsets[row + 1]; k < last; ++k) {
          args.out.as<T>()[k] = static_cast<T>(std::exchange(totals[args.out_columns[k]], 0));
        }
      }
    });
  });
}

void CpuSparseBackend::sparse_sddmm(const SparseSddmmArgs& args) {
  visit_compute_dtype(args.out.dtype, [&]<class T>(T) {
    parallel_each(args.entries, 64, [&](int64_t k) {
      args.out.as<T>()[k] = static_cast<T>(SparseDot(args, k).sum<T>());
    });
  });
}

}  // namespace lacuna::cpu
