#include <array>
#include <span>
#include <vector>

#include <gtest/gtest.h>

#include "lacuna/dlpack.h"
#include "lacuna/eigen.h"
#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

TEST(Span, SharesMemoryBothWays) {
  std::vector<float> numbers = {1, 2, 3, 4};
  const Tensor x = from_span(std::span(numbers), {2, -1});
  as_span<float>(x[1])[0] = 9;
  EXPECT_TRUE(holds(x, {{1, 2}, {9, 4}}));
  EXPECT_EQ(numbers[2], 9);
  EXPECT_ERROR(as_span<float>(x.t()), "contiguous");
  EXPECT_ERROR(as_span<const double>(x), "not Double");
}

TEST(Eigen, DenseViewsFollowStridesBothWays) {
  const Tensor x = arange(6.0).view({2, 3});
  as_eigen<float>(x.t())(2, 0) = -1;
  EXPECT_TRUE(holds(x, {{0, 1, -1}, {3, 4, 5}}));

  Eigen::MatrixXd matrix{{1, 2, 3}, {4, 5, 6}};
  auto row = matrix.row(1);
  from_eigen(row).mul_(10);
  EXPECT_TRUE(holds(from_eigen(matrix), {{1, 2, 3}, {40, 50, 60}}));
}

TEST(Eigen, SparseViewsShareTheirValues) {
  const Tensor a = leaf({{1, 0, 4}, {2, 3, 0}}, kSparseCsr);
  const auto by_row = as_eigen_sparse<double>(a);
  EXPECT_EQ(by_row.valuePtr(), a.values().data_ptr());
  EXPECT_EQ((as_eigen_sparse<double, Eigen::ColMajor>(a.t()).coeff(2, 0)), 4);
  EXPECT_ERROR(as_eigen_sparse<double>(a.t()), "not a matrix of that order");

  Eigen::SparseMatrix<double> by_column = by_row;
  const Tensor b = from_eigen(by_column);
  by_column.coeffRef(1, 0) = 7;
  EXPECT_EQ(b.layout(), kSparseCsc);
  EXPECT_TRUE(holds(b, {{1, 0, 4}, {7, 3, 0}}));
}

TEST(DLPack, SharesEveryDTypeAndKeepsItAlive) {
  for (const DType dtype : kAllDTypes) {
    DLManagedTensorVersioned* managed = toDLPackVersioned(scattered(eye(2, dtype)));
    const void* data = managed->dl_tensor.data;
    const Tensor back = fromDLPackVersioned(managed);
    EXPECT_TRUE(back.dtype() == dtype && back.data_ptr() == data && holds(back, {{1, 0}, {0, 1}}));
  }
}

TEST(DLPack, DeletesATensorOfAnotherMajorVersion) {
  const Tensor x = ones(1);
  DLManagedTensorVersioned* managed = toDLPackVersioned(x);
  ++managed->version.major;
  EXPECT_ERROR(fromDLPackVersioned(managed), "major version");
  EXPECT_EQ(x.storage()->use_count(), 1);
}

TEST(DLPack, CallsAForeignDeleterOnceUnlessItRefuses) {
  std::array<int32_t, 3> data = {1, 2, 3};
  int64_t size = 2;
  int deletions = 0;
  DLManagedTensor managed = {
      {data.data(), {kDLCPU, 0}, 1, {kDLInt, 32, 1}, &size, nullptr, 4},
      &deletions,
      [](DLManagedTensor* self) { ++*static_cast<int*>(self->manager_ctx); }};
  EXPECT_TRUE(holds(fromDLPack(&managed), {2, 3}));
  managed.dl_tensor.dtype.code = kDLComplex;
  EXPECT_ERROR(fromDLPack(&managed), "no dtype");
  EXPECT_EQ(deletions, 1);
}

}  // namespace

}  // namespace lacuna
