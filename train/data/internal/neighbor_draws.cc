#include "lacuna/train/data/internal/neighbor_draws.h"

#include <algorithm>
#include <numeric>
#include <unordered_set>
#include <utility>

#include "lacuna/autograd/ops/compare.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/runtime/host/thread_pool.h"

namespace lacuna::data {

// Floyd's algorithm (Bentley and Floyd, 1987).
void draw_uniformly(Draws draws, int64_t degree, std::span<int64_t> out) {
  constexpr size_t kMostToScan = 128;
  const auto draw_all = [&](const auto& is_new) {
    for (int64_t k = 0, last = degree - std::ssize(out); last < degree; ++k, ++last) {
      const int64_t position = draws.below(last + 1);
      out[k] = is_new(k, position, last) ? position : last;
    }
  };
  if (out.size() <= kMostToScan) {
    return draw_all([&](int64_t k, int64_t position, int64_t /*last*/) {
      return std::ranges::count(out.first(k), position) == 0;
    });
  }
  std::unordered_set<int64_t> seen(out.size());
  draw_all([&](int64_t /*k*/, int64_t position, int64_t last) {
    return seen.insert(position).second || !seen.insert(last).second;
  });
}

WeightedRows::WeightedRows(const HostGraph& graph, const Tensor& weights)
    : positions_(graph.entries()), sums_(graph.entries()), drawable_(graph.rows()) {
  constexpr std::string_view kOp = "NeighborSampler";
  if (dense_of(kOp, weights).sizes() != graph.entries())
    fail(kOp, "the graph has ", graph.entries(), " entries, but the weights have shape ",
         weights.sizes());
  const DenseTensor reals = dense::contiguous(graph.by_entry(weights), kDouble);
  if (const Tensor all(reals); !(all.isfinite() & (all >= 0)).all().item<bool>())
    fail(kOp, "the weights must be finite and not negative");

  cpu::parallel_each(
      graph.rows(), 32 + 32 * graph.entries() / larger(graph.rows(), 1), [&](int64_t row) {
        const double* weight = reals.data<double>() + graph.start(row);
        checked_fit(kOp, graph.degree(row), kInt);
        const std::span order = std::span(positions_).subspan(graph.start(row), graph.degree(row));
        std::ranges::iota(order, 0);
        std::ranges::sort(order, {}, [&](int32_t k) { return std::pair(weight[k], k); });
        // The sums are scaled if they could overflow.
        const double unit = !order.empty() && weight[order.back()] > 0x1p960 ? 0x1p-60 : 1;
        double sum = 0;
        for (int64_t at = graph.start(row); const int32_t k : order) {
          sums_[at++] = sum += weight[k] * unit;
          drawable_[row] += sum > 0;
        }
      });
}

// The entries drawn so far cut the row into gaps. A draw chooses a gap by its weight, and then
// searches it.
void WeightedRows::draw(Draws draws, int64_t row, int64_t end, std::span<int64_t> out) const {
  const int64_t count = drawable_[row];
  const int64_t first = end - count;
  const auto sum_before = [&](int64_t k) { return k > 0 ? sums_[first + k - 1] : 0; };
  for (int64_t taken = 0; taken < std::ssize(out); ++taken) {
    const auto begin_of = [&](int64_t gap) { return gap > 0 ? out[gap - 1] + 1 : 0; };
    const auto end_of = [&](int64_t gap) { return gap < taken ? out[gap] : count; };
    const auto weight_of = [&](int64_t gap) {
      return sum_before(end_of(gap)) - sum_before(begin_of(gap));
    };
    double total = 0;
    for (int64_t gap = 0; gap <= taken; ++gap) total += weight_of(gap);

    double point = draws.real() * total;
    int64_t chosen = 0;
    for (int64_t gap = 0; gap <= taken && point >= 0; ++gap) {
      if (begin_of(gap) < end_of(gap)) chosen = gap;
      point -= weight_of(gap);
    }
    const int64_t low = begin_of(chosen);
    const double target = sum_before(end_of(chosen)) + point;
    const int64_t drawn = low + first_where(end_of(chosen) - low - 1, [&](int64_t k) {
                            return sums_[first + low + k] > target;
                          });
    std::shift_right(out.begin() + chosen, out.begin() + taken + 1, 1);
    out[chosen] = drawn;
  }
  for (int64_t& rank : out) rank = positions_[first + rank];
}

}  // namespace lacuna::data
