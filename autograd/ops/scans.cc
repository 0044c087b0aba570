#include "lacuna/autograd/ops/scans.h"

#include <array>
#include <utility>

#include "lacuna/autograd/internal/masks.h"
#include "lacuna/autograd/internal/precision.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/ops/join.h"
#include "lacuna/tensor/dense/scan.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna {

using namespace internal;

namespace {

// Moves each element one place on in the direction of a scan, and puts `first` at its start.
Tensor delayed(const Tensor& x, int64_t dim, bool reversed, double first) {
  if (x.dim() == 0 || x.numel() == 0) return x.new_full(x.sizes(), first);
  Dims sizes = x.sizes().dims();
  sizes[dim] = 1;
  const Tensor start = x.new_full(sizes, first);
  const Tensor rest = x.narrow(dim, reversed ? 1 : 0, x.size(dim) - 1);
  return reversed ? cat({rest, start}, dim) : cat({start, rest}, dim);
}

// As dense::scan. The derivative of this recurrence is the same recurrence, run the other way, so
// it needs no division.
Tensor recurrence(const char* op, const Tensor& terms, const Tensor& factors, int64_t dim,
                  bool reversed) {
  const auto derivative = [=, start = terms.defined() ? 0.0 : 1.0](Grad g, Wanted wanted, Saved a,
                                                                   Saved y) {
    const Tensor by_total = recurrence(op, g, delayed(a, dim, !reversed, 1), dim, !reversed);
    return std::array{by_total,
                      wanted[1] ? weigh(by_total, delayed(y, dim, reversed, start)) : Tensor()};
  };
  const auto plain = [&](const Tensor& x) { return x.defined() ? dense_of(op, x) : DenseTensor(); };
  DenseTensor totals = dense::scan(plain(terms), plain(factors), dim, reversed);
  if (factors.defined())
    return record_jointly(op, std::move(totals), {terms, factors}, derivative, factors, kResult);
  return record(op, std::move(totals),
                wrt(terms, [=](Grad g) { return recurrence(op, g, {}, dim, !reversed); }));
}

Tensor in_dtype_of(const Tensor& x, const Tensor& totals) {
  return x.is_floating_point() ? totals.to(reduced_dtype(x.dtype())) : totals;
}

}  // namespace

Tensor cumsum(const Tensor& x, int64_t dim) {
  constexpr const char* kOp = "cumsum";
  const Traced traced(kOp);
  return in_dtype_of(
      x, recurrence(kOp, x, {}, wrap_dim(kOp, dim, dense_of(kOp, x).dim()), /*reversed=*/false));
}

Tensor cumprod(const Tensor& x, int64_t dim) {
  constexpr const char* kOp = "cumprod";
  const Traced traced(kOp);
  return in_dtype_of(x, recurrence(kOp, {}, unrounded(x),
                                   wrap_dim(kOp, dim, dense_of(kOp, x).dim()), /*reversed=*/false));
}

Tensor Tensor::cumsum(int64_t dim) const { return lacuna::cumsum(*this, dim); }
Tensor Tensor::cumprod(int64_t dim) const { return lacuna::cumprod(*this, dim); }

}  // namespace lacuna
