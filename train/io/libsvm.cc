#include "lacuna/train/io/libsvm.h"

#include <string>
#include <string_view>
#include <vector>

#include "lacuna/autograd/ops/sparse.h"
#include "lacuna/train/io/column.h"
#include "lacuna/train/io/text_reader.h"

namespace lacuna::io {
namespace {

constexpr std::string_view kOp = "read_libsvm";

struct Rows {
  std::vector<double> labels;
  std::vector<int64_t> query_ids;
  std::vector<int64_t> lengths;
  std::vector<int64_t> columns;
  std::vector<double> values;
};

int64_t read_column(TextReader& in, const LibsvmOptions& options) {
  const int64_t first = options.zero_based ? 0 : 1;
  const auto index = in.number<int64_t>("a feature's index and a colon", ':');
  if (index < first || index == INT64_MAX) {
    in.fail_here("index ", index, " is out of range: features count from ", first,
                 index == 0 ? ", unless zero_based is set" : "");
  }
  if (options.features && index - first >= *options.features) {
    in.fail_here("index ", index, " is beyond the ", *options.features, " features");
  }
  return index - first;
}

Rows read_rows(TextReader& in, const LibsvmOptions& options, bool has_query_ids) {
  Rows rows;
  while (in.next_line()) {
    rows.labels.push_back(in.number<double>("a label"));
    if (in.accept("qid:") != has_query_ids)
      in.fail_here("either every row must have a qid, or none");
    if (has_query_ids) rows.query_ids.push_back(in.number<int64_t>("a qid"));
    int64_t& length = rows.lengths.emplace_back();
    for (; !in.at_line_end(); ++length) {
      rows.columns.push_back(read_column(in, options));
      rows.values.push_back(in.number<double>("a feature's value"));
    }
  }
  return rows;
}

}  // namespace

LibsvmData read_libsvm(const std::string& path, const LibsvmOptions& options) {
  const TextReader in(kOp, path, '#');
  TextReader first_row = in;
  const bool has_query_ids =
      first_row.next_line() && !first_row.word().empty() && first_row.accept("qid:");
  const std::vector pieces = in.read_in_pieces(
      [&](TextReader& piece) { return read_rows(piece, options, has_query_ids); });

  const Tensor labels = joined(pieces, &Rows::labels);
  const Tensor columns = joined(pieces, &Rows::columns);
  const Tensor offsets = cat({columns.new_zeros(1), joined(pieces, &Rows::lengths).cumsum(0)});
  const Dims sizes = {
      labels.numel(),
      options.features.value_or(columns.numel() > 0 ? columns.max().item<int64_t>() + 1 : 0)};
  checked_numel(std::string(kOp) + ": " + path, sizes);
  return {sparse_csr_tensor(offsets, columns, joined(pieces, &Rows::values), sizes), labels,
          has_query_ids ? joined(pieces, &Rows::query_ids) : Tensor()};
}

}  // namespace lacuna::io
