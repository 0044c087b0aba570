#include "tests/operations/plain.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

#include "lacuna/tensor/kernels/philox.h"

namespace table {
namespace {

using Numbers = std::vector<double>;

Numbers elements(const Tensor& x) {
  const Tensor host = x.detach().cpu().to_dense().to(kDouble).contiguous();
  return {host.data_ptr<double>(), host.data_ptr<double>() + host.numel()};
}

}  // namespace

Plain::Plain(const Tensor& x, const Dims* current)
    : sizes_(x.sizes().dims()), numbers_(elements(x)), current_(current) {
  const Tensor stored = x.is_sparse() ? x.values() : x;
  const Tensor slots = (arange(stored.numel(), x.device()) + 1).view(stored.sizes());
  slots_ = elements(x.is_sparse() ? x.with_values(slots) : slots);
}

int64_t Plain::position(IntArrayRef index) const {
  if (index.size() != sizes_.size())
    throw std::logic_error("a reference has the wrong number of indices");
  int64_t position = 0;
  for (size_t d = 0; d < index.size(); ++d)
    position = position * sizes_[d] + (sizes_[d] == 1 ? 0 : index[d]);
  return position;
}

double Terms::sum() const { return std::accumulate(all.begin(), all.end(), 0.0); }
double Terms::product() const {
  return std::accumulate(all.begin(), all.end(), 1.0, std::multiplies());
}

double Terms::variance(int correction) const {
  const auto count = static_cast<int>(all.size());
  return SUM(t, count, std::pow(all[t] - mean(), 2)) / (count - correction);
}

double Terms::log_sum_exp() const {
  return std::log(SUM(t, static_cast<int>(all.size()), std::exp(all[t])));
}

double Terms::sorted(int rank) const {
  Numbers ascending = all;
  std::ranges::sort(ascending);
  return ascending.at(rank);
}

Terms terms(int count, const std::function<bool(int)>& wanted,
            const std::function<double(int)>& term) {
  Terms found;
  for (int t = 0; t < count; ++t) {
    if (wanted(t)) found.all.push_back(term(t));
  }
  return found;
}

double solution(int size, const std::function<double(int, int)>& matrix,
                const std::function<double(int)>& right, int row) {
  std::vector<Numbers> rows(size);
  for (int i = 0; i < size; ++i)
    rows[i] = OVER(j, size + 1, j < size ? matrix(i, j) : right(i)).all;
  for (int pivot = 0; pivot < size; ++pivot) {
    for (int i = 0; i < size; ++i) {
      const double factor = i == pivot ? 0 : rows[i][pivot] / rows[pivot][pivot];
      for (int j = 0; j <= size; ++j) rows[i][j] -= factor * rows[pivot][j];
    }
  }
  return rows[row][size] / rows[row][row];
}

double attended(int count, const std::function<double(int)>& score,
                const std::function<double(int)>& value) {
  const double total = SUM(t, count, std::exp(score(t)));
  return total == 0 ? 0 : SUM(t, count, std::exp(score(t)) * value(t)) / total;
}

double uniform_number(int slot) {
  return Philox::uniform<double>(Philox{Case::kSeed, 0}.block(slot / 2), slot % 2);
}

double dropout_factor(int slot) { return slot < 0 || uniform_number(slot) < 0.4 ? 0 : 1 / 0.6; }

double rounded(double x, int bits) {
  const double spacing = std::ldexp(1, std::ilogb(x) + 1 - bits);
  return std::nearbyint(x / spacing) * spacing;
}

}  // namespace table
