#include "tests/support/samples.h"

namespace lacuna {

Tensor in_layout(const Tensor& x, Layout layout) {
  if (layout == kStrided) return x.to_dense();
  if (layout == kSparse) return x.to_sparse();
  return layout == kSparseCsr ? x.to_sparse_csr() : x.to_sparse_csc();
}

Tensor leaf(const TensorData& data, Layout layout) {
  return in_layout(tensor(data, kDouble), layout).requires_grad_();
}

Tensor skewed_matrix(int64_t rows, int64_t columns, int64_t entries, DType dtype) {
  const auto ids = [&](int64_t count) { return (rand(entries, kDouble).pow(3) * count).to(kLong); };
  const Tensor row = ids(rows);
  const Tensor column = ids(columns);
  return sparse_coo_tensor(stack({row, column}), randn(entries, kDouble), {rows, columns}, dtype);
}

Tensor poisson_matrix(IntArrayRef sides) {
  Tensor total = sparse_eye(1, kDouble) * 0;
  for (const int64_t side : sides) {
    const Tensor band = full(side - 1, -1.0, kDouble).to_sparse();
    const Tensor identity = sparse_eye(side, kDouble);
    total = kron(total, identity) +
            kron(sparse_eye(total.size(0), kDouble), diag(band, -1) + 2 * identity + diag(band, 1));
  }
  return total.to_sparse_csr();
}

Tensor scattered(const Tensor& x) {
  const Tensor pairs = x.new_zeros(concat(x.transpose(0, -1).sizes(), 2));
  return pairs.select(-1, 1).transpose(0, -1).copy_(x);
}

}  // namespace lacuna
