// cuBLAS and CUB as plain loops, which check what the real ones ask of their arguments.

#include <algorithm>
#include <numeric>
#include <vector>

#include "tests/simulator/runtime.h"

namespace lacuna::simulator {
namespace {

double element(const cuda::BlasProduct::Matrix& x, DType dtype, int64_t batch, int64_t row,
               int64_t column) {
  const int64_t at = x.transposed ? column + row * x.leading : row + column * x.leading;
  return Input{x.data, dtype}.load<double>(batch * x.batch_stride + at);
}

void multiply(const cuda::BlasProduct& p) {
  for (int64_t i = 0; i < p.batch * p.n * p.m; ++i) {
    const int64_t batch = i / p.m / p.n;
    const int64_t row = i % p.m;
    const int64_t column = i / p.m % p.n;
    double total = 0;
    for (int64_t k = 0; k < p.k; ++k) {
      total += element(p.a, p.operands, batch, row, k) * element(p.b, p.operands, batch, k, column);
    }
    p.c.store(i, total);
  }
}

}  // namespace

void Runtime::gemm(const cuda::BlasProduct& product, NativeStream stream) {
  const auto& [c, a, b, operands, batch, m, n, k] = product;
  require(batch > 0 && m > 0 && n > 0 && k > 0, "cuBLAS is given an empty product");
  require(a.leading >= (a.transposed ? k : m) && b.leading >= (b.transposed ? n : k),
          "cuBLAS is given a leading dimension that is too small");
  require(is_aligned(a.data) && is_aligned(b.data), "cuBLAS is given a misaligned operand");
  require(c.dtype == operands || (c.dtype == kFloat && element_size(operands) == 2),
          "cuBLAS is given dtypes that it cannot mix");
  launch(stream, [product] { multiply(product); });
}

void Runtime::sort_pairs(const cuda::PairSort& sort, NativeStream stream) {
  require(sort.bits > 0 && sort.bits <= 8 * element_size(sort.keys.dtype),
          "CUB is asked to sort by bits that the keys lack");
  require(
      sort.keys.dtype == sort.sorted_keys.dtype && sort.values.dtype == sort.sorted_values.dtype,
      "CUB is asked to convert while it sorts");
  const auto call = enter();
  ++counts_.sorts;
  launch(stream, [sort] {
    const IndexInput keys = sort.keys;
    std::vector<int64_t> order(sort.count);
    std::ranges::iota(order, 0);
    std::ranges::sort(order, {}, [&](int64_t i) {
      return std::pair(static_cast<uint64_t>(keys[i]) << (64 - sort.bits), i);
    });
    for (int64_t i = 0; i < sort.count; ++i) {
      sort.sorted_keys.store(i, keys[order[i]]);
      sort.sorted_values.store(i, sort.values.load<int64_t>(order[i]));
    }
  });
}

void Runtime::inclusive_sum(int64_t* numbers, int64_t count, NativeStream stream) {
  launch(stream, [=] { std::partial_sum(numbers, numbers + count, numbers); });
}

void Runtime::list_flagged(const bool* flags, int64_t count, Output out, NativeStream stream) {
  launch(stream, [=] {
    for (int64_t i = 0, listed = 0; i < count; ++i) {
      if (flags[i]) out.store(listed++, i);
    }
  });
}

}  // namespace lacuna::simulator
