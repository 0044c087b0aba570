#include <string>

#include <Eigen/SparseCore>
#include <gtest/gtest.h>

#include "tests/support/expect.h"
#include "tests/support/files.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

using EigenMatrix = Eigen::SparseMatrix<double, Eigen::RowMajor, int64_t>;

EigenMatrix to_eigen(const Tensor& x) {
  const Tensor csr = x.to_sparse_csr();
  return Eigen::Map<const EigenMatrix>(
      x.size(0), x.size(1), csr.nnz(), csr.crow_indices().data_ptr<int64_t>(),
      csr.col_indices().data_ptr<int64_t>(), csr.values().data_ptr<double>());
}

void expect_close(const Tensor& actual, const EigenMatrix& expected) {
  EXPECT_LE((to_eigen(actual) - expected).norm(), 1e-13 * expected.norm());
}

double relative_residual(const Tensor& a, const Tensor& x, const Tensor& b) {
  return ((matmul(a, x) - b).norm() / b.norm()).item<double>();
}

class Matrices : public RealData {
 protected:
  static Tensor read(const std::string& name) {
    return io::read_matrix_market(path("matrices/" + name + ".mtx"));
  }
};

TEST_F(Matrices, HaveEigensProducts) {
  for (const char* name : {"bayer10", "bcsstk09", "bcsstk13", "ca-GrQc", "cryg2500", "lp_e226",
                           "rajat01", "west0479"}) {
    SCOPED_TRACE(name);
    const Tensor original = read(name);
    const Tensor x = randn({original.size(1), 5}, kDouble);
    const Tensor y = randn({2, original.size(0)}, kDouble);
    const EigenMatrix reference = to_eigen(original);
    const EigenMatrix gram = reference * EigenMatrix(reference.transpose());
    for (const Layout layout : kSparseLayouts) {
      const Tensor a = in_layout(original, layout);
      expect_close(matmul(a, x), reference * to_eigen(x.to_sparse()));
      expect_close(matmul(y, a), to_eigen(y.to_sparse()) * reference);
      expect_close(matmul(a, a.t()), gram);
    }
  }
}

TEST_F(Matrices, AreSolvedToASmallResidual) {
  for (const std::string name : {"bayer10", "bcsstk09", "bcsstk13", "cryg2500", "west0479"}) {
    const Tensor a = read(name);
    const Tensor b = a.sum(1);
    EXPECT_LT(relative_residual(a, solve(a, b), b), 1e-10) << name;
    if (!name.starts_with("bcsstk")) continue;
    EXPECT_LT(relative_residual(a, solve(a, b, {.positive_definite = true}), b), 1e-10) << name;
    EXPECT_LT(relative_residual(a, conjugate_gradient(a, b), b), 1e-10) << name;
  }
}

TEST_F(Matrices, ThatAreSingularAreErrors) {
  for (const char* name : {"ca-GrQc", "rajat01"}) {
    const Tensor a = read(name);
    EXPECT_ERROR(solve(a, randn(a.size(0), kDouble)), "singular") << name;
  }
}

}  // namespace

}  // namespace lacuna
