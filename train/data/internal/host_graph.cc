#include "lacuna/train/data/internal/host_graph.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/sparse_products.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/rows.h"
#include "lacuna/tensor/runtime/host/thread_pool.h"

namespace lacuna::data {

namespace {

Sparsity row_major(std::string_view op, const Tensor& graph) {
  internal::as_matrix(op, graph);
  if (graph.is_meta()) fail(op, "a graph on the meta device has no edges to read");
  return sparse_of(op, graph).sparsity().in_layout(kSparseCsr).first;
}

IndexInput as_indices(const DenseTensor& vector) { return Input{vector.data(), vector.dtype()}; }

// Copies a row in the order of its columns. A short one is placed by counting, which has no branch
// to mispredict.
void sort_row(std::span<const int64_t> columns, const int64_t* entries, int32_t* sorted_columns,
              int64_t* sorted_entries) {
  constexpr size_t kLongestCounted = 32;
  const auto place = [&](size_t from, size_t to) {
    sorted_columns[to] = static_cast<int32_t>(columns[from]);
    sorted_entries[to] = entries[from];
  };
  if (columns.size() <= kLongestCounted) {
    for (size_t i = 0; i < columns.size(); ++i) {
      size_t rank = 0;
      for (const int64_t other : columns) rank += other < columns[i];
      place(i, rank);
    }
    return;
  }
  std::vector<size_t> order(columns.size());
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {}, [&](size_t i) { return columns[i]; });
  for (size_t i = 0; i < order.size(); ++i) place(order[i], i);
}

}  // namespace

HostGraph::HostGraph(std::string_view op, const Tensor& graph)
    : op_(op),
      graph_(graph),
      by_row_(row_major(op, graph)),
      order_(sparse_of(op, graph).sparsity().in_layout(kSparseCsr).second),
      offsets_(as_indices(by_row_.pattern().rows_on_host().offsets)),
      columns_(as_indices(by_row_.pattern().rows_on_host().members)) {}

int64_t HostGraph::find(int64_t row, int64_t column) const {
  const int64_t entry = start(row) + first_where(degree(row), [&](int64_t k) {
                          return columns_[start(row) + k] >= column;
                        });
  return entry < start(row + 1) && columns_[entry] == column ? entry : -1;
}

void HostGraph::check_square() const {
  if (rows() != columns()) fail(op_, "the graph must be square, but its shape is ", graph_.sizes());
}

DenseTensor HostGraph::checked_rows(std::string_view what, const Tensor& nodes) const {
  internal::check_dim(op_, what, nodes, 1);
  return dense::cast(
      dense::checked_indices(op_, what, dense::to_device(dense_of(op_, nodes), kCPU), rows()),
      kLong);
}

DenseTensor HostGraph::by_entry(const Tensor& numbers) const {
  const DenseTensor given = dense::to_device(dense_of(op_, numbers), kCPU);
  return order_.defined() ? dense::take_rows(given, dense::to_device(order_, kCPU)) : given;
}

Tensor HostGraph::on_device(const DenseTensor& x) const {
  return Tensor(dense::to_device(x, graph_.device()));
}

HostGraph::Block HostGraph::block_of(const Excerpt& excerpt) const {
  const int64_t count = excerpt.entries.numel();
  const int64_t height = excerpt.offsets.numel() - 1;
  const DenseTensor sorted_columns = DenseTensor::empty(count, kInt, kCPU);
  const DenseTensor sorted_entries = new_longs(count);
  cpu::parallel_for(
      height, cpu::grain_for(8 + 16 * count / larger(height, 1)), [&](int64_t begin, int64_t end) {
        const std::span offsets = longs_of(excerpt.offsets);
        for (int64_t row = begin; row < end; ++row) {
          const int64_t at = offsets[row];
          sort_row(longs_of(excerpt.columns).subspan(at, offsets[row + 1] - at),
                   excerpt.entries.data<int64_t>() + at, sorted_columns.data<int32_t>() + at,
                   sorted_entries.data<int64_t>() + at);
        }
      });

  if (!graph_.is_sparse() ||
      !sparse_of(op_, graph_).sparsity().in_layout(kSparseCsr).first.is(by_row_))
    fail(op_, "the graph has been given another pattern or device since this was made");
  const Device device = graph_.device();
  const Pattern pattern = Pattern::from_offsets(
      dense::to_device(dense::cast(excerpt.offsets, dense::index_dtype(count)), device),
      dense::to_device(sorted_columns, device), excerpt.width);
  DenseTensor places = dense::to_device(sorted_entries, device);
  if (order_.defined()) places = dense::cast(dense::take_rows(order_, places), kLong);
  // A derivative keeps the index, so the user's must then be a copy.
  const Tensor values = internal::take(graph_.values(), places);
  return {internal::make_sparse({pattern, kSparseCsr}, values),
          Tensor(values.requires_grad() ? dense::clone(places) : places)};
}

}  // namespace lacuna::data
