#include "lacuna/tensor/dense/matmul.h"

#include <optional>

#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/launch.h"
#include "lacuna/tensor/dense/map_reduce.h"
#include "lacuna/tensor/dense/narrowing.h"
#include "lacuna/tensor/dense/views.h"
#include "lacuna/tensor/support/integers.h"

namespace lacuna::dense {
namespace {

// An operand as a back end takes it, copied only if its dtype or its strides will not do.
class GemmOperand {
 public:
  GemmOperand(const Launch& launch, const DenseTensor& x, DType dtype) {
    if (x.dtype() == dtype && describe(launch, x)) return;
    describe(launch, copy_.emplace(clone(x, dtype)));
  }

  const GemmArgs::Matrix& matrix() const { return matrix_; }

 private:
  bool describe(const Launch& launch, const DenseTensor& x) {
    const int64_t last = x.dim() - 1;
    const int64_t rows = x.size(last - 1);
    const int64_t columns = x.size(last);
    // The stride of a dimension of size 1 is arbitrary, so it is set to what a contiguous one has.
    const int64_t row_stride = rows > 1 ? x.stride(last - 1) : columns;
    const int64_t column_stride = columns > 1 ? x.stride(last) : 1;
    matrix_ = {launch.read(x), last == 2 ? x.stride(0) : 0, row_stride, column_stride};
    if (rows == 1 && column_stride > 1) matrix_.row_stride = 1;
    return (matrix_.column_stride == 1 && matrix_.row_stride >= columns) ||
           (matrix_.row_stride == 1 && matrix_.column_stride >= rows);
  }

  std::optional<DenseTensor> copy_;
  GemmArgs::Matrix matrix_{};
};

}  // namespace

DenseTensor matmul(const DenseTensor& a, const DenseTensor& b, DType dtype) {
  check_same_device("matmul", a.device(), b.device());
  Dims sizes = a.sizes().dims();
  sizes.back() = b.sizes().back();
  if (a.numel() == 0 || b.numel() == 0) return zeros(sizes, dtype, a.device());
  // On the CPU, thin matrices are quicker to convert whole than to pack.
  constexpr int64_t kThinnestPacked = 16;
  const bool is_thin =
      smaller(smaller(a.size(a.dim() - 2), a.sizes().back()), sizes.back()) < kThinnestPacked;
  const bool keeps_halves =
      is_half_type(a.dtype()) && a.dtype() == b.dtype() && !(is_thin && a.device().is_cpu());
  // A matrix-vector product reads each element only once, so packing would cost more than it saves.
  if (a.dim() == 2 && is_half_type(a.dtype()) && !keeps_halves) {
    if (a.size(1) == 1 && dtype == a.dtype()) return map<fn::Mul>("matmul", a, b);
    if (a.size(0) == 1 || b.size(1) == 1) {
      const bool by_row = a.size(0) > 1;
      const DenseTensor& matrix = by_row ? a : b;
      const DenseTensor vector = transpose(by_row ? b : a, 0, 1);
      const DenseTensor sums = matrix.stride(1) > 1
                                   ? sum_of<fn::Mul>("matmul", by_row ? 0 : 1, 1,
                                                     transpose(matrix, 0, 1), by_row ? b : a)
                                   : sum_of<fn::Mul>("matmul", by_row ? 1 : 0, 1, matrix, vector);
      return cast(reshape(sums, sizes), dtype);
    }
  }

  const DType read_as = keeps_halves ? a.dtype() : compute_dtype(a.dtype());
  const DenseTensor out =
      DenseTensor::empty(sizes, dtype == read_as ? dtype : compute_dtype(read_as), a.device());
  const Launch launch("matmul", a.device());
  const GemmOperand left(launch, a, read_as);
  const GemmOperand right(launch, b, read_as);
  launch->gemm({.out = launch.write(out),
                .a = left.matrix(),
                .b = right.matrix(),
                .batch = a.dim() == 3 ? a.size(0) : 1,
                .m = a.size(a.dim() - 2),
                .n = sizes.back(),
                .k = a.sizes().back()});
  return narrowed("matmul", out, dtype);
}

}  // namespace lacuna::dense
