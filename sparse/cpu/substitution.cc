#include <algorithm>

#include "lacuna/sparse/cpu/backend.h"

namespace lacuna::cpu {
namespace {

// Calls `solve(row, first, end, pivot)` for each row in turn, with its entries beside the diagonal.
template <class T, class Solve>
void for_each_row(const TriangularSolveArgs args, const Solve& solve) {
  const IndexInput offsets = args.matrix.offsets;
  for (int64_t step = 0; step < args.matrix.rows; ++step) {
    const int64_t row = args.upper ? args.matrix.rows - 1 - step : step;
    const int64_t first = offsets[row] + args.upper;
    const int64_t end = offsets[row + 1] - !args.upper;
    solve(row, first, end, args.matrix.values.as<T>()[args.upper ? first - 1 : end]);
  }
}

// A row usually needs the one just before it. So that unknown is taken last and from a register,
// and the division is done beforehand, where neither has to wait.
template <class T>
[[gnu::flatten]] void substitute_vector(const TriangularSolveArgs args) {
  const IndexInput columns = args.matrix.column_array;
  const T* values = args.matrix.values.as<T>();
  T* x = args.out.as<T>();
  T latest = 0;
  for_each_row<T>(args, [&](int64_t row, int64_t first, int64_t end, T pivot) {
    const int64_t nearest = args.upper ? first : end - 1;
    const bool needs_latest = first < end && columns[nearest] == (args.upper ? row + 1 : row - 1);
    T rest = args.right.as<T>()[row];
    for (int64_t k = first + (needs_latest && args.upper); k < end - (needs_latest && !args.upper);
         ++k)
      rest -= values[k] * x[columns[k]];
    x[row] = latest = needs_latest ? rest / pivot - values[nearest] / pivot * latest : rest / pivot;
  });
}

template <class T>
void substitute(const TriangularSolveArgs& args) {
  const IndexInput columns = args.matrix.column_array;
  const int64_t width = args.width;
  for_each_row<T>(args, [&](int64_t row, int64_t first, int64_t end, T pivot) {
    T* x = args.out.as<T>() + row * width;
    std::copy_n(args.right.as<T>() + row * width, width, x);
    for (int64_t k = first; k < end; ++k) {
      const T value = args.matrix.values.as<T>()[k];
      const T* known = args.out.as<T>() + columns[k] * width;
      for (int64_t j = 0; j < width; ++j) x[j] -= value * known[j];
    }
    for (int64_t j = 0; j < width; ++j) x[j] /= pivot;
  });
}

}  // namespace

void CpuSparseBackend::solve_triangular(const TriangularSolveArgs& args) {
  visit_floating_dtype(args.out.dtype, [&]<class T>(T) {
    args.width == 1 ? substitute_vector<T>(args) : substitute<T>(args);
  });
}

}  // namespace lacuna::cpu
