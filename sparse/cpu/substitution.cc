#include <algorithm>

#include "lacuna/sparse/cpu/backend.h"

namespace lacuna::cpu {
namespace {

// For a single right-hand side `width` is a compile-time constant, which removes the inner loops.
template <class T, class Width>
void substitute(const TriangularSolveArgs& args, Width width) {
  const IndexInput offsets = args.matrix.offsets;
  const IndexInput columns = args.matrix.column_array;
  const T* values = args.matrix.values.as<T>();
  const int64_t rows = args.matrix.rows;
  for (int64_t step = 0; step < rows; ++step) {
    const int64_t row = args.upper ? rows - 1 - step : step;
    const int64_t first = offsets[row] + args.upper;
    const int64_t end = offsets[row + 1] - !args.upper;
    T* x = args.out.as<T>() + row * width;
    std::copy_n(args.right.as<T>() + row * width, int64_t{width}, x);
    for (int64_t k = first; k < end; ++k) {
      const T* known = args.out.as<T>() + columns[k] * width;
      for (int64_t j = 0; j < width; ++j) x[j] -= values[k] * known[j];
    }
    const T pivot = values[args.upper ? first - 1 : end];
    for (int64_t j = 0; j < width; ++j) x[j] /= pivot;
  }
}

}  // namespace

void CpuSparseBackend::solve_triangular(const TriangularSolveArgs& args) {
  visit_floating_dtype(args.out.dtype, [&]<class T>(T) {
    args.width == 1 ? substitute<T>(args, std::integral_constant<int64_t, 1>())
                    : substitute<T>(args, args.width);
  });
}

}  // namespace lacuna::cpu
