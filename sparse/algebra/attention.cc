#include "lacuna/sparse/algebra/attention.h"

#include <array>
#include <string_view>

#include "lacuna/sparse/algebra/launch.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/map_reduce.h"
#include "lacuna/tensor/dense/rows.h"
#include "lacuna/tensor/dense/views.h"

namespace lacuna::sparse {
namespace {

constexpr std::string_view kAttention = "attention";

DenseTensor with_contiguous_rows(const DenseTensor& x) {
  return x.size(3) > 1 && x.stride(3) != 1 ? dense::contiguous(x) : x;
}

// Heads usually come from splitting the rows of a projection, and go back into rows for the next.
DenseTensor empty_in_order_of(const DenseTensor& x, int64_t rows) {
  if (x.stride(1) >= x.stride(2)) return x.new_empty({x.size(0), x.size(1), rows, x.size(3)});
  return dense::transpose(x.new_empty({x.size(0), rows, x.size(1), x.size(3)}), 1, 2);
}

// For each entry of a list, its position in the transposed list.
const DenseTensor& places_in_transpose(const EntryList& list) {
  return list.transposed().groups(1).order();
}

class AttentionLaunch {
 public:
  explicit AttentionLaunch(const Attention& attention)
      : launch_(kAttention, attention.values.device()),
        queries_(with_contiguous_rows(attention.queries)),
        keys_(with_contiguous_rows(attention.keys)),
        values_(with_contiguous_rows(attention.values)) {
    args.entries = attention.matrix.entries.count();
    args.batch = values_.size(0);
    args.heads = values_.size(1);
    args.key_width = keys_.size(3);
    args.value_width = values_.size(3);
    args.scale = attention.scale;
    args.queries = read(queries_);
    args.keys = read(keys_);
    args.values = read(values_);
    args.bias = read(attention.bias);
    args.dropout = read(attention.dropout);
  }

  ByHead<Input> read(const DenseTensor& x) const {
    return x.defined() ? ByHead<Input>{launch_.read(x), x.stride(0), x.stride(1), x.stride(2)}
                       : ByHead<Input>();
  }
  ByHead<Output> write(const DenseTensor& x) const {
    return {launch_.write(x), x.stride(0), x.stride(1), x.stride(2)};
  }

  void run(AttentionPass pass, const Matrix& matrix, const DenseTensor& order) {
    if (args.batch * args.heads * matrix.rows() == 0) return;
    const EntryList list = by_row(matrix);
    args.pass = pass;
    args.offsets = launch_.read(list.offsets());
    args.others = launch_.read(list.coordinate(1));
    args.order = launch_.read(order);
    args.rows = matrix.rows();
    backend_of(launch_).attend(args);
  }

  AttentionArgs args = {};

 private:
  Launch launch_;
  DenseTensor queries_;
  DenseTensor keys_;
  DenseTensor values_;
};

}  // namespace

Attended attend(const Attention& attention) {
  const DenseTensor& values = attention.values;
  const int64_t rows = attention.matrix.rows();
  Attended attended = {empty_in_order_of(values, rows),
                       values.new_empty({values.size(0), values.size(1), rows, kOverlap})};
  AttentionLaunch launch(attention);
  launch.args.like_values = launch.write(attended.result);
  launch.args.statistics = launch.write(attended.statistics);
  launch.run(AttentionPass::kForward, attention.matrix, attention.matrix.weight_order());
  return attended;
}

AttentionGradients attention_gradients(const Attention& attention, const Attended& attended,
                                       const DenseTensor& gradient, bool wants_bias) {
  const Matrix& matrix = attention.matrix;
  const DenseTensor upstream = with_contiguous_rows(gradient);
  const DenseTensor statistics =
      dense::cat(kAttention,
                 std::array{attended.statistics,
                            dense::sum_of<fn::Mul>(kAttention, 3, 1, upstream, attended.result)},
                 3);
  const DenseTensor slopes =
      gradient.new_empty({gradient.size(0), gradient.size(1), matrix.entries.count()});
  AttentionGradients gradients = {.queries = empty_in_order_of(attention.queries, matrix.rows()),
                                  .keys = empty_in_order_of(attention.keys, matrix.columns()),
                                  .values = empty_in_order_of(attention.values, matrix.columns()),
                                  .bias = {}};
  AttentionLaunch launch(attention);
  launch.args.gradient = launch.read(upstream);
  launch.args.statistics = launch.write(statistics);
  launch.args.slopes = launch.write(slopes);
  launch.args.like_keys = launch.write(gradients.keys);
  launch.args.like_values = launch.write(gradients.values);
  launch.run(AttentionPass::kKeys, matrix.t(), matrix.t().weight_order());

  const DenseTensor places = places_in_transpose(by_row(matrix));
  launch.args.like_keys = launch.write(gradients.queries);
  if (gradients.queries.numel() > 0) launch.run(AttentionPass::kQueries, matrix, places);
  if (wants_bias)
    gradients.bias =
        matrix.transposed || !places.defined() ? slopes : dense::take_rows(slopes, places, 2);
  return gradients;
}

}  // namespace lacuna::sparse
