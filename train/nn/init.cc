#include "lacuna/train/nn/init.h"

#include <cmath>
#include <numbers>

#include "lacuna/engine/variable_state.h"

namespace lacuna::nn::init {
namespace {

Tensor stored(const Tensor& x) { return Tensor(value_of("init", x).stored()); }

// The stored numbers for each index of a dimension.
double fan(const Tensor& weight, int64_t dim) {
  // The fan-out of a sharded table counts the rows of all ranks.
  const Share* share = value_of("init", weight).stored().share();
  const auto count =
      static_cast<double>(share && dim > 0 ? share->table_rows * product(weight.sizes().slice(1))
                                           : stored(weight).numel());
  if (weight.dim() < 2)
    fail("init", "a weight needs two or more dimensions, but the shape is ", weight.sizes());
  return count > 0 ? count / static_cast<double>(weight.size(dim)) : 1;
}

double xavier_deviation(const Tensor& weight, double gain) {
  return gain * std::sqrt(2 / (fan(weight, 0) + fan(weight, 1)));
}
double kaiming_deviation(const Tensor& weight, double slope) {
  return std::sqrt(2 / (fan(weight, 0) * (1 + slope * slope)));
}

Tensor uniform_of_deviation(const Tensor& x, double deviation) {
  return uniform_(x, -std::numbers::sqrt3 * deviation, std::numbers::sqrt3 * deviation);
}

}  // namespace

Tensor constant_(const Tensor& x, Scalar value) {
  stored(x).fill_(value);
  return x;
}

Tensor uniform_(const Tensor& x, double low, double high) {
  stored(x).uniform_(low, high);
  return x;
}

Tensor normal_(const Tensor& x, double mean, double std) {
  stored(x).normal_(mean, std);
  return x;
}

double fan_in(const Tensor& weight) { return fan(weight, 0); }

Tensor xavier_uniform_(const Tensor& weight, double gain) {
  return uniform_of_deviation(weight, xavier_deviation(weight, gain));
}
Tensor xavier_normal_(const Tensor& weight, double gain) {
  return normal_(weight, 0, xavier_deviation(weight, gain));
}
Tensor kaiming_uniform_(const Tensor& weight, double slope) {
  return uniform_of_deviation(weight, kaiming_deviation(weight, slope));
}
Tensor kaiming_normal_(const Tensor& weight, double slope) {
  return normal_(weight, 0, kaiming_deviation(weight, slope));
}

}  // namespace lacuna::nn::init
