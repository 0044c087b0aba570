#include "lacuna/sparse/cuda/toolkit/descriptors.h"

#include <array>

#include <gtest/gtest.h>

#include "tests/support/expect.h"

namespace lacuna {
namespace {

using Routine = cuda::LibraryProduct::Routine;

alignas(16) constexpr std::array<int32_t, 16> kIndices = {};
alignas(16) constexpr std::array<std::byte, 128> kNumbers = {};

cuda::LibraryProduct product(Routine routine, DType dtype, int64_t entries = 5) {
  return {routine,
          dtype,
          3,
          4,
          entries,
          2,
          kIndices.data(),
          kIndices.data(),
          kNumbers.data(),
          kNumbers.data(),
          kNumbers.data()};
}

TEST(Descriptors, GiveEachRoutineTheFormatThatItsAlgorithmNeeds) {
  for (const Routine routine : {Routine::kSpmv, Routine::kSpmm, Routine::kSddmm}) {
    for (const DType dtype : {kFloat, kDouble}) {
      const cuda::SparseDescriptor matrix = cuda::describe_sparse(product(routine, dtype));
      cusparseFormat_t format{};
      std::array<int64_t, 3> sizes{};
      cuda::check("format", cusparseSpMatGetFormat(matrix.get(), &format));
      cuda::check("sizes", cusparseSpMatGetSize(matrix.get(), sizes.data(), &sizes[1], &sizes[2]));
      EXPECT_EQ(format, routine == Routine::kSpmm ? CUSPARSE_FORMAT_COO : CUSPARSE_FORMAT_CSR);
      EXPECT_EQ(sizes, (std::array<int64_t, 3>{3, 4, 5}));
    }
  }
}

TEST(Descriptors, DescribeDenseOperandsRowByRow) {
  const cuda::MatrixDescriptor matrix = cuda::describe_matrix(kNumbers.data(), 1, 3, kDouble);
  std::array<int64_t, 3> sizes{};
  void* data = nullptr;
  cudaDataType type{};
  cusparseOrder_t order{};
  cuda::check("get", cusparseDnMatGet(matrix.get(), sizes.data(), &sizes[1], &sizes[2], &data,
                                      &type, &order));
  EXPECT_EQ(sizes, (std::array<int64_t, 3>{1, 3, 3}));
  EXPECT_EQ(type, CUDA_R_64F);
  EXPECT_EQ(order, CUSPARSE_ORDER_ROW);
  EXPECT_TRUE(cuda::describe_vector(kNumbers.data(), 4, kFloat));
}

TEST(Descriptors, DescribeATriangleWithIndicesOfEitherWidth) {
  for (const DType index : {kInt, kLong}) {
    const Input indices = {kNumbers.data(), index};
    const auto matrix =
        cuda::describe_triangle({3, 3, 4, indices, indices, {kNumbers.data(), kFloat}}, true);
    cusparseFillMode_t fill{};
    cuda::check("get", cusparseSpMatGetAttribute(matrix.get(), CUSPARSE_SPMAT_FILL_MODE, &fill,
                                                 sizeof fill));
    EXPECT_EQ(fill, CUSPARSE_FILL_MODE_UPPER);
    EXPECT_TRUE(cuda::describe_csr({3, 3, 0, indices, {nullptr, index}, {nullptr, kFloat}}));
  }
}

TEST(Descriptors, TurnARefusalIntoAnError) {
  EXPECT_ERROR(cuda::describe_sparse(product(Routine::kSpmv, kFloat, 13)),
               "cusparseCreateCsr failed");
}

}  // namespace

}  // namespace lacuna
