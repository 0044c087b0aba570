#include "lacuna/train/data/negative_edges.h"

#include <algorithm>
#include <ranges>
#include <string_view>
#include <tuple>
#include <utility>

#include "lacuna/tensor/runtime/host/thread_pool.h"
#include "lacuna/tensor/runtime/internal/trace.h"
#include "lacuna/train/data/internal/host_graph.h"
#include "lacuna/train/data/internal/neighbor_draws.h"

namespace lacuna::data {

namespace {

constexpr int64_t kWorkOfADraw = 256;

// The positions that a graph does not store, numbered in row-major order.
class Complement {
 public:
  Complement(const HostGraph& graph, const NegativeOptions& options)
      : graph_(graph), skips_diagonal_(!options.self_loops && graph.rows() == graph.columns()) {}

  int64_t before(int64_t row) const { return row * graph_.columns() - graph_.start(row); }

  // How many of a row's positions may be drawn.
  int64_t allowed_in(int64_t row) const {
    return graph_.columns() - graph_.degree(row) - (skips_diagonal_ && graph_.find(row, row) < 0);
  }

  // Draws from some rows, of which one at least must allow it. Only the diagonal is ever rejected.
  std::pair<int64_t, int64_t> draw(Draws draws, int64_t first_row, int64_t rows) const {
    while (true) {
      const int64_t number =
          before(first_row) + draws.below(before(first_row + rows) - before(first_row));
      const int64_t row = first_row + first_where(rows - 1, [&](int64_t i) {
                            return before(first_row + i + 1) > number;
                          });
      const int64_t rank = number - before(row);
      const int64_t column = rank + first_where(graph_.degree(row), [&](int64_t k) {
                               return graph_.column(graph_.start(row) + k) - k > rank;
                             });
      if (row != column || !skips_diagonal_) return {row, column};
    }
  }

 private:
  const HostGraph& graph_;
  bool skips_diagonal_;
};

}  // namespace

Tensor negative_edges(const Tensor& graph, int64_t count, const NegativeOptions& options,
                      const Generator& generator) {
  constexpr std::string_view kOp = "negative_edges";
  const Traced traced(kOp);
  checked_numel(kOp, {2, count});
  const HostGraph host(kOp, graph);
  const Complement complement(host, options);
  const int64_t rows = host.rows();
  if (count > 0 && complement.before(rows) <= rows &&
      std::ranges::none_of(std::views::iota(int64_t{0}, rows),
                           [&](int64_t row) { return complement.allowed_in(row) > 0; }))
    fail(kOp, "the graph of shape ", graph.sizes(), " has every edge");

  const DenseTensor edges = new_longs({2, count});
  cpu::parallel_each(count, kWorkOfADraw,
                     [&, draws = Draws(generator), out = longs_of(edges)](int64_t i) {
                       std::tie(out[i], out[count + i]) = complement.draw(draws.of(i), 0, rows);
                     });
  return host.on_device(edges);
}

Tensor negative_neighbors(const Tensor& graph, const Tensor& rows, const NegativeOptions& options,
                          const Generator& generator) {
  constexpr std::string_view kOp = "negative_neighbors";
  const Traced traced(kOp);
  const HostGraph host(kOp, graph);
  const Complement complement(host, options);
  const DenseTensor nodes = host.checked_rows("the rows", rows);
  for (const int64_t row : longs_of(nodes)) {
    if (host.degree(row) + 1 >= host.columns() && complement.allowed_in(row) == 0)
      fail(kOp, "row ", row, " has every edge");
  }
  cpu::parallel_each(nodes.numel(), kWorkOfADraw,
                     [&, draws = Draws(generator), each = longs_of(nodes)](int64_t i) {
                       each[i] = complement.draw(draws.of(i), each[i], 1).second;
                     });
  return host.on_device(nodes);
}

}  // namespace lacuna::data
