// A user's program, outside the checkout.

#include <Eigen/SparseLU>

#include "engine/node.h"
#include "lacuna/eigen.h"
#include "lacuna/testing.h"

namespace {

namespace lc = lacuna;
using lc::autograd::variable_list;

struct ScaledSquare : lc::autograd::Function<ScaledSquare> {
  static lc::Tensor forward(lc::autograd::AutogradContext* ctx, const lc::Tensor& x) {
    ctx->save_for_backward({x});
    return engine::Node().weight * x * x;
  }

  static variable_list backward(lc::autograd::AutogradContext* ctx, const variable_list& grads) {
    return {2 * engine::Node().weight * grads[0] * ctx->get_saved_variables()[0]};
  }
};

TEST(Program, ChecksItsOwnOperation) {
  const lc::Tensor a = lc::tensor({{1, 0}, {2, 3}}, lc::kDouble).to_sparse_csr().requires_grad_();
  EXPECT_THAT([](const variable_list& x) { return ScaledSquare::apply(x[0]); },
              lc::PassesGradgradcheck({a}));
}

TEST(Program, UsesItsOwnEigenBesideLacunas) {
#ifndef OWN_EIGEN
  FAIL() << "Lacuna's Eigen was included instead";
#endif
  const lc::Tensor a = lc::tensor({{1, 0}, {2, 3}}, lc::kDouble).to_sparse_csc();
  const lc::Tensor b = lc::tensor({1, 8}, lc::kDouble);
  const Eigen::SparseLU<Eigen::SparseMatrix<double>> factors(
      lc::as_eigen_sparse<double, Eigen::ColMajor>(a));
  Eigen::VectorXd x = factors.solve(Eigen::VectorXd(lc::as_eigen<double>(b)));
  EXPECT_THAT(lc::solve(a, b), lc::IsClose(lc::from_eigen(x)));
}

}  // namespace
