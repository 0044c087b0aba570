#include "lacuna/train/data/subgraph.h"

#include <numeric>
#include <span>
#include <string_view>

#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/runtime/host/thread_pool.h"
#include "lacuna/tensor/runtime/internal/trace.h"
#include "lacuna/train/data/internal/host_graph.h"
#include "lacuna/train/data/internal/id_index.h"

namespace lacuna::data {

Subgraph subgraph(const Tensor& graph, const Tensor& nodes) {
  constexpr std::string_view kOp = "subgraph";
  const Traced traced(kOp);
  const HostGraph whole(kOp, graph);
  whole.check_square();
  const DenseTensor checked = whole.checked_rows("the nodes", nodes);
  const int64_t count = checked.numel();
  IdIndex chosen;
  chosen.make_room(count);
  for (const int64_t node : longs_of(checked)) {
    if (chosen.find(node) != IdIndex::kAbsent) fail(kOp, "node ", node, " is given twice");
    chosen.add(node);
  }

  // Calls `keep(entry, column)` for each entry of the result's row.
  const auto for_each_kept = [&](int64_t row, const auto& keep) {
    const int64_t node = chosen.ids()[row];
    if (whole.degree(node) > count * bits_for(whole.degree(node))) {
      for (int64_t column = 0; column < count; ++column) {
        if (const int64_t entry = whole.find(node, chosen.ids()[column]); entry >= 0)
          keep(entry, column);
      }
      return;
    }
    for (int64_t entry = whole.start(node); entry < whole.start(node + 1); ++entry) {
      if (const int64_t column = chosen.find(whole.column(entry)); column != IdIndex::kAbsent)
        keep(entry, column);
    }
  };
  const int64_t work = 16 + 16 * whole.entries() / larger(whole.rows(), 1);
  HostGraph::Excerpt excerpt = {dense::zeros(count + 1, kLong, kCPU), {}, {}, count};
  const std::span offsets = longs_of(excerpt.offsets);
  cpu::parallel_each(count, work, [&](int64_t row) {
    for_each_kept(row, [&](int64_t /*entry*/, int64_t /*column*/) { ++offsets[row + 1]; });
  });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  excerpt.entries = new_longs(offsets[count]);
  excerpt.columns = new_longs(offsets[count]);
  cpu::parallel_each(
      count, work,
      [&, entries = longs_of(excerpt.entries), columns = longs_of(excerpt.columns)](int64_t row) {
        int64_t at = offsets[row];
        for_each_kept(row, [&](int64_t entry, int64_t column) {
          entries[at] = entry;
          columns[at++] = column;
        });
      });
  const auto [matrix, entries] = whole.block_of(excerpt);
  return {matrix, entries};
}

}  // namespace lacuna::data
