#include <array>
#include <ranges>
#include <vector>

#include "lacuna/autograd/internal/attention.h"
#include "lacuna/autograd/internal/masks.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/join.h"
#include "lacuna/sparse/algebra/attention.h"

namespace lacuna::internal {
namespace {

// For the queries, the keys, the values and the bias.
using AttentionSlopes = std::array<Tensor, 4>;

sparse::Attention without_graph(const char* op, const EntryAttention& a) {
  const auto plain = [op](const Tensor& x) {
    return x.defined() ? dense_of(op, x) : DenseTensor();
  };
  return {a.matrix,      plain(a.queries), plain(a.keys), plain(a.values),
          plain(a.bias), plain(a.dropout), a.scale};
}

// The gradients of one head of one batch, in operations that can be differentiated again.
AttentionSlopes slopes_of_plane(const EntryAttention& a, const Tensor& g) {
  const sparse::Matrix& matrix = a.matrix;
  const auto dropped = [&](const Tensor& x) { return a.dropout.defined() ? x * a.dropout : x; };
  const Tensor products = sddmm(matrix, a.queries, a.keys) * a.scale;
  const Sparsity sparsity(Pattern::of(matrix.entries), matrix.transposed ? kSparseCsc : kSparseCsr);
  const Tensor weights =
      make_sparse(sparsity, a.bias.defined() ? products + a.bias : products).softmax(1).values();
  const Tensor by_weight = weigh(weights, dropped(sddmm(matrix, g, a.values)));
  const Tensor by_score =
      by_weight - weights * spread(matrix.row_groups(), sum_groups(matrix.row_groups(), by_weight));
  return {spmm(matrix, by_score, a.keys) * a.scale, spmm(matrix.t(), by_score, a.queries) * a.scale,
          spmm(matrix.t(), dropped(weights), g), by_score};
}

AttentionSlopes composed_slopes(const EntryAttention& a, const Tensor& g) {
  const int64_t count = g.size(0) * g.size(1);
  const auto planes = [&](const Tensor& x) {
    return x.defined() ? x.flatten(0, 1).unbind() : std::vector<Tensor>(count);
  };
  std::array<std::vector<Tensor>, 4> parts;
  for (const auto& [q, k, v, bias, dropout, upstream] :
       std::views::zip(planes(a.queries), planes(a.keys), planes(a.values), planes(a.bias),
                       planes(a.dropout), planes(g))) {
    for (auto&& [list, slope] : std::views::zip(
             parts, slopes_of_plane({a.matrix, q, k, v, bias, dropout, a.scale}, upstream)))
      list.push_back(slope);
  }
  AttentionSlopes slopes;
  for (auto&& [slope, list] : std::views::zip(slopes, parts))
    slope = stack(list).unflatten(0, g.sizes().slice(0, 2));
  return slopes;
}

}  // namespace

Tensor attend(const char* op, const EntryAttention& attention) {
  const auto derivative = [op, matrix = attention.matrix, scale = attention.scale](
                              Grad g, Wanted wanted, Saved q, Saved k, Saved v, Saved bias,
                              Saved dropout, Saved statistics, Saved y) -> AttentionSlopes {
    const EntryAttention saved = {matrix, q, k, v, bias, dropout, scale};
    if (GradMode::is_enabled() && g.numel() > 0) return composed_slopes(saved, g);
    const auto slopes = sparse::attention_gradients(without_graph(op, saved),
                                                    {dense_of(op, y), dense_of(op, statistics)},
                                                    dense_of(op, g), wanted[3]);
    return {Tensor(slopes.queries), Tensor(slopes.keys), Tensor(slopes.values),
            wanted[3] ? Tensor(slopes.bias) : Tensor()};
  };
  const auto& [matrix, q, k, v, bias, dropout, scale] = attention;
  const sparse::Attended attended = sparse::attend(without_graph(op, attention));
  return record_jointly(op, attended.result, {q, k, v, bias}, derivative, q, k, v, bias, dropout,
                        Tensor(attended.statistics), kResult);
}

}  // namespace lacuna::internal
