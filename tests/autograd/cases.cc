#include "tests/autograd/cases.h"

namespace lacuna {
namespace {

using X = const std::vector<Tensor>&;
using enum Reduce;

Argument dense(IntArrayRef sizes) { return {Argument::Kind::kDense, sizes.dims()}; }
Argument positive(IntArrayRef sizes) { return {Argument::Kind::kPositive, sizes.dims()}; }
Argument sparse(IntArrayRef sizes) { return {Argument::Kind::kSparse, sizes.dims()}; }

Tensor ids() { return tensor({2, 0, 2, 1, 2}); }
Tensor bags() { return tensor({0, 3, 3}); }

Tensor same_dropout(const Tensor& x) {
  manual_seed(3);
  return dropout(x, 0.4);
}

std::vector<Case> make_cases() {
  const Argument d = dense({3, 4});
  const Argument p = positive({3, 4});
  const Argument s = sparse({3, 4});
  const Argument cube = dense({2, 3, 2});
  const Argument blocks = sparse({3, 4, 2});  // with a trailing dense dimension
  const Argument right = dense({4, 2});
  constexpr Twin kStored = Twin::kDiffers;

  // clang-format off
  return {
      // Arithmetic.
      {"add", {d, dense({3, 1})}, [](X x) { return x[0] + x[1]; }},
      {"add_scaled", {d, d}, [](X x) { return add(x[0], x[1], 2.5); }},
      {"sub", {dense(4), d}, [](X x) { return x[0] - x[1]; }},
      {"sub_scaled", {d, dense({})}, [](X x) { return sub(x[0], x[1], 3); }},
      {"mul", {dense({3, 1}), dense(4)}, [](X x) { return x[0] * x[1]; }},
      {"mul_itself", {d}, [](X x) { return x[0] * x[0]; }},
      {"div", {d, positive(4)}, [](X x) { return x[0] / x[1]; }},
      {"numbers", {p}, [](X x) { return (2 - x[0]) * 3 + 5 / x[0]; }},
      {"pow", {p, dense(4)}, [](X x) { return pow(x[0], x[1]); }},
      {"pow_of_number", {d}, [](X x) { return pow(2, x[0]); }},
      {"pow_to_numbers", {p}, [](X x) { return x[0].pow(0) + x[0].pow(1) + x[0].pow(3) + x[0].pow(-0.5) + x[0].pow(-1) + x[0].pow(2.5); }},
      {"maximum", {d, dense(4)}, [](X x) { return maximum(x[0], x[1]); }},
      {"minimum", {d, d}, [](X x) { return minimum(x[0], x[1]); }},
      {"where", {d, dense(4)}, [](X x) { return where(x[0] > 0, x[0], x[1]); }},
      {"in_place", {d, p}, [](X x) -> Tensor { return x[0].exp().add_(x[1], 2).mul_(x[0]).sub_(x[1]).div_(x[1]); }},
      {"copy_", {d, dense(4)}, [](X x) -> Tensor { return x[0].sin().copy_(x[1]); }},
      {"clone", {d}, [](X x) { return x[0].clone(); }},

      // Functions of each element.
      {"neg", {d}, [](X x) { return -x[0]; }},
      {"abs", {d}, [](X x) { return abs(x[0]); }},
      {"sign", {d}, [](X x) { return sign(x[0]); }},
      {"square", {d}, [](X x) { return square(x[0]); }},
      {"sqrt", {p}, [](X x) { return sqrt(x[0]); }},
      {"rsqrt", {p}, [](X x) { return rsqrt(x[0]); }},
      {"exp", {d}, [](X x) { return exp(x[0]); }},
      {"log", {p}, [](X x) { return log(x[0]); }},
      {"sin", {d}, [](X x) { return sin(x[0]); }},
      {"cos", {d}, [](X x) { return cos(x[0]); }},
      {"relu", {d}, [](X x) { return relu(x[0]); }},
      {"tanh", {d}, [](X x) { return tanh(x[0]); }},
      {"sigmoid", {d}, [](X x) { return sigmoid(x[0]); }},
      {"log_sigmoid", {d}, [](X x) { return log_sigmoid(x[0]); }},
      {"dropout", {d}, [](X x) { return same_dropout(x[0]); }},

      // Reductions and losses.
      {"sum", {d}, [](X x) { return x[0].sum(); }},
      {"sum_dims", {cube}, [](X x) { return x[0].sum({0, 2}); }},
      {"sum_to_size", {cube}, [](X x) { return sum_to_size(x[0], {3, 1}); }},
      {"mean", {cube}, [](X x) { return x[0].mean(1, true); }},
      {"amax", {d}, [](X x) { return x[0].amax(1); }},
      {"amin", {cube}, [](X x) { return x[0].amin({0, 1}, true); }},
      {"topk", {d}, [](X x) { return std::get<0>(x[0].topk(2)); }},
      {"softmax", {cube}, [](X x) { return softmax(x[0], 1); }},
      {"log_softmax", {d}, [](X x) { return log_softmax(x[0], -1); }},
      {"mse_loss", {d, d}, [](X x) { return mse_loss(x[0], x[1]); }},
      {"bce_with_logits", {d, p}, [](X x) { return binary_cross_entropy_with_logits(x[0], x[1]); }},
      {"nll_loss", {d}, [](X x) { return nll_loss(x[0], tensor({3, 0, 3}), {Reduction::kNone}); }},
      {"cross_entropy", {d}, [](X x) { return cross_entropy(x[0], tensor({1, -100, 2})); }},
      {"cross_entropy_grid", {cube}, [](X x) { return cross_entropy(x[0], tensor({{0, 2}, {1, 1}}), {Reduction::kSum}); }},

      // Views, indexing and joining.
      {"reshape", {d}, [](X x) { return x[0].reshape({2, -1}); }},
      {"flatten", {cube}, [](X x) { return x[0].flatten(1); }},
      {"squeeze", {dense({3, 1})}, [](X x) { return x[0].squeeze().unsqueeze(0); }},
      {"permute", {cube}, [](X x) { return x[0].permute({1, 2, 0}); }},
      {"transpose", {d}, [](X x) { return x[0].t(); }},
      {"expand", {dense({3, 1})}, [](X x) { return x[0].expand({2, 3, 2}); }},
      {"narrow", {d}, [](X x) { return x[0].narrow(1, 1, 2); }},
      {"slice", {d}, [](X x) { return x[0].slice(1, 1, 9, 2); }},
      {"select", {d}, [](X x) { return x[0][-1]; }},
      {"index_select", {d}, [](X x) { return x[0].index_select(1, ids()); }},
      {"index_add", {d, dense({5, 4})}, [](X x) { return x[0].index_add(0, ids(), x[1]); }},
      {"gather", {d}, [](X x) { return x[0].gather(0, tensor({{2, 0}, {2, 1}})); }},
      {"cat", {d, dense({3, 1})}, [](X x) { return cat({x[0], x[1], x[0]}, 1); }},
      {"stack", {d, d}, [](X x) { return stack({x[0], x[1]}, -1); }},

      // Dense products and lookups.
      {"matmul", {d, right}, [](X x) { return matmul(x[0], x[1]); }},
      {"matmul_vectors", {dense(3), d, dense(4)}, [](X x) { return matmul(matmul(x[0], x[1]), x[2]); }},
      {"matmul_batches", {cube, dense({2, 1, 2, 2})}, [](X x) { return matmul(x[0], x[1]); }},
      {"matmul_transposed", {d, d}, [](X x) { return mm(x[0], x[1].t()); }},
      {"linear", {cube, right, dense(4)}, [](X x) { return linear(x[0], x[1], x[2]); }},
      {"embedding", {right}, [](X x) { return embedding(x[0], ids()); }},
      {"embedding_tied", {right}, [](X x) { return linear(embedding(x[0], ids()), x[0]); }},
      {"embedding_of_product", {right, dense({})}, [](X x) { return embedding(x[0] * x[1], ids()); }},
      {"embedding_of_quotient", {right, positive({})}, [](X x) { return embedding(x[0] / x[1], ids()); }},
      {"embedding_of_sum", {right, dense(2), dense({4, 1})}, [](X x) { return embedding(x[0] + x[1] - x[2], ids()); }},
      {"bag_sum", {right, dense(5)}, [](X x) { return embedding_bag(x[0], ids(), bags(), {kSum, x[1]}); }},
      {"bag_mean", {right}, [](X x) { return embedding_bag(x[0], ids(), bags()); }},
      {"bag_max", {right}, [](X x) { return embedding_bag(x[0], ids(), bags(), {kMax}); }},

      // Making and converting sparse tensors.
      {"sparse_coo_tensor", {dense(5)}, [](X x) { return sparse_coo_tensor(stack({ids(), ids()}), x[0], {3, 3}); }},
      {"sparse_csr_tensor", {dense({5, 2})}, [](X x) { return sparse_csr_tensor(tensor({0, 3, 5}), ids(), x[0], {2, 3, 2}); }},
      {"sparse_csc_tensor", {dense(5)}, [](X x) { return sparse_csc_tensor(tensor({0, 3, 5}), ids(), x[0], {3, 2}); }},
      {"dense_to_sparse", {d}, [](X x) { return x[0].to_sparse_csc(); }},
      {"dense_to_sparse_rows", {d}, [](X x) { return x[0].to_sparse(1); }},
      {"to_dense", {s}, [](X x) { return x[0].to_dense(); }},
      {"to_dense_blocks", {blocks}, [](X x) { return x[0].to_dense(); }},
      {"to_sparse", {s}, [](X x) { return x[0].to_sparse(); }},
      {"to_sparse_csr", {s}, [](X x) { return x[0].to_sparse_csr(); }},
      {"to_sparse_csc", {s}, [](X x) { return x[0].to_sparse_csc(); }},
      {"values", {s}, [](X x) { return x[0].values(); }, kStored},
      {"with_values", {s}, [](X x) { return x[0].with_values(x[0].values().exp()); }, kStored},
      {"sparse_mask", {d, s}, [](X x) { return x[0].sparse_mask(x[1]); }, kStored},
      {"sparse_mask_of_sparse", {s, s}, [](X x) { return x[0].sparse_mask(x[1]); }, kStored},
      {"sparse_clone", {s}, [](X x) { return x[0].clone(); }},
      {"sparse_transpose", {blocks}, [](X x) { return x[0].transpose(0, 1); }},
      {"sparse_expand", {sparse({3, 1})}, [](X x) { return x[0].expand({2, 3, 2}); }},
      {"sparse_rows", {s}, [](X x) { return x[0].index_select(0, ids()); }},
      {"sparse_columns", {blocks}, [](X x) { return x[0].index_select(1, ids()); }},
      {"sparse_narrow", {s}, [](X x) { return x[0].narrow(1, 1, 3); }},

      // Sparse arithmetic.
      {"sparse_add", {s, s}, [](X x) { return x[0] + x[1]; }},
      {"sparse_add_itself", {s}, [](X x) { return add(x[0], x[0], 2); }},
      {"sparse_add_other_layout", {s, sparse({4, 3})}, [](X x) { return x[0] - x[1].t(); }},
      {"sparse_add_dense", {s, dense(4)}, [](X x) { return x[0] + x[1]; }},
      {"dense_sub_sparse", {d, sparse({1, 4})}, [](X x) { return x[0] - x[1]; }},
      {"sparse_mul", {s, s}, [](X x) { return x[0] * x[1]; }},
      {"sparse_mul_dense", {blocks, dense({4, 1})}, [](X x) { return x[0] * x[1]; }},
      {"dense_mul_sparse", {d, sparse({3, 1})}, [](X x) { return x[0] * x[1]; }},
      {"sparse_scale", {s, dense({})}, [](X x) { return 2 * x[0] * x[1]; }},
      {"sparse_div", {s, positive({3, 1})}, [](X x) { return x[0] / x[1]; }},
      {"sparse_unary", {s}, [](X x) { return relu(x[0]) + tanh(-x[0]).sin().abs().square() + x[0].pow(3); }},
      {"sparse_dropout", {s}, [](X x) { return same_dropout(x[0]); }, kStored},

      // Sparse reductions.
      {"sparse_sum", {s}, [](X x) { return x[0].sum(); }},
      {"sparse_sum_rows", {s}, [](X x) { return x[0].sum(1); }},
      {"sparse_sum_blocks", {blocks}, [](X x) { return x[0].sum({0, 2}, true); }},
      {"sparse_mean", {s}, [](X x) { return x[0].mean(0); }},
      {"stored_mean", {blocks}, [](X x) { return reduce_stored(x[0], 1, kMean); }, kStored},
      {"stored_max", {s}, [](X x) { return reduce_stored(x[0], 1, kMax); }, kStored},
      {"stored_min", {s}, [](X x) { return reduce_stored(x[0], 0, kMin); }, kStored},
      {"sparse_softmax", {s}, [](X x) { return softmax(x[0], 1); }, kStored},
      {"sparse_log_softmax", {blocks}, [](X x) { return log_softmax(x[0], 0); }, kStored},

      // Sparse products.
      {"spmm", {s, right}, [](X x) { return matmul(x[0], x[1]); }},
      {"spmm_few_entries", {sparse({2, 9}), dense({9, 2})}, [](X x) { return matmul(x[0], x[1]); }},
      {"spmm_batches", {s, dense({2, 4, 2})}, [](X x) { return matmul(x[0], x[1]); }},
      {"spmv", {s, dense(4)}, [](X x) { return matmul(x[0], x[1]); }},
      {"dense_times_sparse", {dense({2, 3}), s}, [](X x) { return matmul(x[0], x[1]); }},
      {"sparse_linear", {s, dense({2, 4}), dense(2)}, [](X x) { return linear(x[0], x[1], x[2]); }},
      {"sampled_matmul", {s, dense({3, 2}), dense({2, 4})}, [](X x) { return sampled_matmul(x[0], x[1], x[2]); }, kStored},
      {"aggregate_mean", {s, right}, [](X x) { return aggregate(x[0], x[1], kMean); }, kStored},
      {"aggregate_max", {s, right}, [](X x) { return aggregate(x[0], x[1], kMax); }, kStored},
      {"attention", {s, dense({3, 2}), right}, [](X x) { return matmul(softmax(sampled_matmul(x[0], x[1], x[2].t()), 1), x[2]); }, kStored},
  };
  // clang-format on
}

}  // namespace

const std::vector<Case>& all_cases() {
  static const std::vector<Case> cases = make_cases();
  return cases;
}

}  // namespace lacuna
