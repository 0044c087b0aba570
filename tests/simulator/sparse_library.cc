#include "tests/simulator/sparse_library.h"

#include <algorithm>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "tests/simulator/runtime.h"

namespace lacuna::simulator {
namespace {

using cuda::LibraryProduct;
using Routine = LibraryProduct::Routine;

void require(bool holds, std::string_view violation) {
  Runtime::instance().require(holds, violation);
}

std::vector<int32_t> row_of_each(const LibraryProduct& p) {
  if (p.routine == Routine::kSpmm) return {p.row_array, p.row_array + p.entries};
  std::vector<int32_t> rows;
  for (int32_t row = 0; row < p.rows; ++row) rows.resize(p.row_array[row + 1], row);
  require(p.row_array[0] == 0 && std::ssize(rows) == p.entries, "cuSPARSE is given bad offsets");
  return rows;
}

// cuSPARSE promises no order, so this sums in the least accurate one: term after term, in T.
template <class T>
void multiply(const LibraryProduct& p) {
  const auto array = [](const std::byte* data) {
    return reinterpret_cast<T*>(const_cast<std::byte*>(data));
  };
  const bool samples = p.routine == Routine::kSddmm;
  const std::vector<int32_t> rows = row_of_each(p);
  std::vector<T> totals(samples ? p.entries : p.rows * p.width);
  for (int64_t k = 0, last = -1; k < p.entries; ++k) {
    const int64_t position = rows[k] * p.columns + p.column_array[k];
    require(std::exchange(last, position) < position,
            "cuSPARSE is given unsorted or repeated entries");
    for (int64_t j = 0; j < p.width; ++j) {
      const int64_t left = rows[k] * p.width + j;
      const T right = array(p.right)[p.column_array[k] * p.width + j];
      totals[samples ? k : left] += right * (samples ? array(p.left)[left] : array(p.values)[k]);
    }
  }
  std::ranges::copy(totals, array(samples ? p.values : p.left));
}

void check_matrix(const CsrMatrix& x) {
  require(x.entries > 0, "cuSPARSE is given an empty matrix");
  require(x.offsets.dtype == x.column_array.dtype, "cuSPARSE is given indices of two widths");
  require(
      is_aligned(x.offsets.data) && is_aligned(x.column_array.data) && is_aligned(x.values.data),
      "cuSPARSE is given a misaligned array");
}

// Calls `visit(column, value)` for each entry of a row.
template <class Visit>
void for_each_entry(const CsrMatrix& x, int64_t row, const Visit& visit) {
  for (auto k = x.offsets.load<int64_t>(row); k < x.offsets.load<int64_t>(row + 1); ++k) {
    visit(x.column_array.load<int64_t>(k), x.values.load<double>(k));
  }
}

class ProductPlan final : public cuda::LibraryPlan {
 public:
  ProductPlan(const LibraryProduct& product, NativeStream stream)
      : planned_(product), stream_(stream) {}

  void run(const LibraryProduct& p, NativeStream stream) override {
    require(p.routine == planned_.routine && p.dtype == planned_.dtype &&
                p.width == planned_.width && p.row_array == planned_.row_array &&
                p.column_array == planned_.column_array && stream == stream_,
            "a cuSPARSE plan is used for another product or stream");
    require(p.entries > 0 && p.width > 0, "cuSPARSE is given an empty product");
    require(p.dtype == kFloat || p.dtype == kDouble, "cuSPARSE is given mixed precision");
    require(is_aligned(p.row_array) && is_aligned(p.column_array) && is_aligned(p.values) &&
                is_aligned(p.left) && is_aligned(p.right),
            "cuSPARSE is given a misaligned array");
    Runtime::instance().launch(
        stream, [p] { visit_floating_dtype(p.dtype, [&]<class T>(T) { multiply<T>(p); }); });
  }

 private:
  LibraryProduct planned_;
  NativeStream stream_;
};

}  // namespace

std::unique_ptr<cuda::LibraryPlan> SparseLibrary::plan(const LibraryProduct& product,
                                                       NativeStream stream) {
  Runtime::instance().count_plan();
  return std::make_unique<ProductPlan>(product, stream);
}

ProductIndices SparseLibrary::multiply_patterns(const CsrMatrix& a, const CsrMatrix& b,
                                                NativeStream stream) {
  check_matrix(a);
  check_matrix(b);
  Runtime& runtime = Runtime::instance();
  runtime.count_plan();
  std::vector<int64_t> offsets = {0};
  std::vector<int64_t> columns;
  runtime.launch(stream, [&] {
    for (int64_t row = 0; row < a.rows; ++row) {
      std::set<int64_t> found;
      for_each_entry(a, row, [&](int64_t inner, double) {
        for_each_entry(b, inner, [&](int64_t column, double) { found.insert(column); });
      });
      columns.insert(columns.end(), found.rbegin(), found.rend());  // no order is promised
      offsets.push_back(std::ssize(columns));
    }
  });
  runtime.synchronize(stream);

  const auto on_device = [&](const std::vector<int64_t>& numbers) {
    IndexArray array(std::ssize(numbers), a.offsets.dtype, kCUDA);
    runtime.enqueue(stream, [numbers, out = array.elements()] {
      for (int64_t i = 0; i < std::ssize(numbers); ++i) out.store(i, numbers[i]);
    });
    return array;
  };
  return {on_device(offsets), on_device(columns)};
}

void SparseLibrary::solve_triangular(const CsrMatrix& matrix, bool upper, Input right, Output out,
                                     int64_t width, NativeStream stream) {
  check_matrix(matrix);
  Runtime::instance().launch(stream, [=] {
    for (int64_t i = 0; i < matrix.rows * width; ++i) {
      const int64_t row = upper ? matrix.rows - 1 - i / width : i / width;
      auto rest = right.load<double>(row * width + i % width);
      double pivot = 0;
      for_each_entry(matrix, row, [&](int64_t column, double value) {
        if (column == row) pivot = value;
        if (upper ? column > row : column < row)
          rest -= value * Input(out).load<double>(column * width + i % width);
      });
      out.store(row * width + i % width, rest / pivot);
    }
  });
}

}  // namespace lacuna::simulator
