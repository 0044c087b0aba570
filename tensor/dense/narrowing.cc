#include "lacuna/tensor/dense/narrowing.h"

#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/map_reduce.h"

namespace lacuna::dense {

std::optional<Scalar> find_misfit(const DenseTensor& x, DType dtype) {
  constexpr std::string_view kOp = "to";
  const bool is_real = is_floating_point(x.dtype());
  const bool widens = promote_types(x.dtype(), dtype) == dtype && (is_real || dtype != kHalf);
  if (widens || x.numel() == 0 || x.device().is_meta()) return std::nullopt;

  const Dims all = wrap_dims(kOp, {}, x.dim());
  for (const Fold fold : {Fold::kMax, Fold::kMin}) {
    const Scalar extreme =
        item(is_real && is_floating_point(dtype) ? fold_of<fn::FiniteOrZero>(kOp, fold, all, x)
                                                 : fold_of<fn::Copy>(kOp, fold, all, x));
    if (!extreme.fits(dtype)) return extreme;
  }
  return std::nullopt;
}

DenseTensor narrowed(std::string_view op, const DenseTensor& x, DType dtype) {
  if (const auto misfit = is_narrow_integer(dtype) ? find_misfit(x, dtype) : std::nullopt)
    fail(op, "the result ", *misfit, " does not fit in ", dtype, "; convert the operands to Long");
  return cast(x, dtype);
}

}  // namespace lacuna::dense
