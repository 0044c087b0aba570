#include "lacuna/train/io/libsvm.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/sparse.h"
#include "lacuna/train/io/internal/column.h"
#include "lacuna/train/io/internal/text_reader.h"

namespace lacuna::io {
namespace {

constexpr std::string_view kOp = "read_libsvm";
constexpr int64_t kNoQuery = -1;

struct Rows {
  std::vector<double> labels;
  std::vector<int64_t> label_counts;
  std::vector<int64_t> query_ids;
  std::vector<int64_t> lengths;
  std::vector<int64_t> indices;
  std::vector<double> values;
  bool has_query_ids = false;
};

// What every row must keep to. Some of it is known only once all rows have been read.
struct Rules {
  int64_t first_index = 0;
  std::optional<int64_t> features = {};
  std::optional<int64_t> classes = {};  // if the labels are the columns of a matrix
};

int64_t read_index(TextReader& in, const Rules& rules) {
  const auto index = in.number<int64_t>("a feature's index and a colon", ':');
  if (!in.accept_adjacent(':'))
    in.fail_here("expected a feature's index and a colon, but found only ", index);
  if (index < rules.first_index || index == INT64_MAX)
    in.fail_here("index ", index, " is out of range: features count from ", rules.first_index);
  if (rules.features && index - rules.first_index >= *rules.features) {
    in.fail_here("index ", index, " is beyond the ", *rules.features, " features");
  }
  return index;
}

// Returns how many the row has.
int64_t read_labels(TextReader& in, const Rules& rules, std::vector<double>& labels) {
  if (in.next_word_has(':')) return 0;
  int64_t count = 0;
  do {
    const double label = labels.emplace_back(in.number<double>("a label", ','));
    if (rules.classes && !(label >= 0 && label < static_cast<double>(*rules.classes) &&
                           label == std::floor(label))) {
      in.fail_here(
          "in a file whose rows have sets of labels, each must be the number of a class, from 0, "
          "but one is ",
          label);
    }
    ++count;
  } while (in.accept_adjacent(','));
  return count;
}

std::vector<Rows> read_rows(const TextReader& file, const Rules& rules) {
  return file.read_in_pieces([&](TextReader& in) {
    Rows rows;
    while (in.next_line()) {
      rows.label_counts.push_back(read_labels(in, rules, rows.labels));
      const bool has_query_id = in.accept("qid:");
      rows.query_ids.push_back(has_query_id ? in.number<int64_t>("a qid") : kNoQuery);
      rows.has_query_ids |= has_query_id;
      int64_t& length = rows.lengths.emplace_back();
      for (; !in.at_line_end(); ++length) {
        rows.indices.push_back(read_index(in, rules));
        rows.values.push_back(in.number<double>("a feature's value"));
      }
    }
    return rows;
  });
}

// Extreme-classification sets start with their numbers of rows, features and labels.
void skip_counts(TextReader& in) {
  TextReader line = in;
  line.next_line();
  TextReader counts = line;
  for (int i = 0; i < 3; ++i) {
    const std::string_view word = line.word();
    if (word.empty() || word.find_first_not_of("0123456789") != std::string_view::npos) return;
  }
  if (!line.at_line_end()) return;
  in = line;

  const auto rows = counts.number<int64_t>("the number of rows");
  TextReader end = line;
  end.skip_to_end();
  if (end.line() - line.line() < rows)
    line.fail_here("the file is too short for the ", rows, " rows that this line promises");
}

int64_t count_up_to_largest(const Tensor& x) {
  return x.numel() > 0 ? x.max().item<int64_t>() + 1 : 0;
}

Tensor as_matrix(const std::string& path, const Tensor& lengths, const Tensor& columns,
                 const Tensor& values, int64_t width) {
  const Dims sizes = {lengths.numel(), width};
  checked_numel(to_text(kOp, ": ", path), sizes);
  return sparse_csr_tensor(cat({lengths.new_zeros(1), lengths.cumsum(0)}), columns, values, sizes);
}

constexpr int64_t kMostClasses = int64_t{1} << 53;

// A file's rows, with the indices as they are written.
struct File {
  File(const std::string& name, const LibsvmOptions& options) : path(name), in(kOp, name, '#') {
    skip_counts(in);
    if (!TextReader(in).next_line()) in.fail_here("the file has no rows");
    pieces = read_rows(in, {options.zero_based == false ? 1 : 0,
                            options.zero_based ? options.features : std::nullopt, options.classes});
    indices = joined(pieces, &Rows::indices);
    labels = joined(pieces, &Rows::labels);
    label_counts = joined(pieces, &Rows::label_counts);
  }

  bool has_index_zero() const { return indices.numel() > 0 && indices.min().item<int64_t>() == 0; }
  bool has_label_sets() const { return (label_counts != 1).any().item<bool>(); }

  // If a rule is broken, reading again by the rules finds the line.
  void check(const Rules& rules) const {
    if (count_up_to_largest(indices) - rules.first_index > rules.features.value_or(INT64_MAX) ||
        (rules.classes && !equal(labels, labels.floor().clamp(0, kMostClasses - 1))))
      read_rows(in, rules);
  }

  LibsvmData data(int64_t first_index, int64_t features, std::optional<int64_t> classes) const {
    return {
        as_matrix(path, joined(pieces, &Rows::lengths), indices.sub_(first_index),
                  joined(pieces, &Rows::values), features),
        classes
            ? as_matrix(path, label_counts, labels.to(kLong), ones_like(labels), *classes).sign()
            : labels,
        std::ranges::any_of(pieces, &Rows::has_query_ids) ? joined(pieces, &Rows::query_ids)
                                                          : Tensor()};
  }

  std::string path;
  TextReader in;
  std::vector<Rows> pieces;
  Tensor indices;
  Tensor labels;
  Tensor label_counts;
};

}  // namespace

std::vector<LibsvmData> read_libsvm_files(const std::vector<std::string>& paths,
                                          const LibsvmOptions& options) {
  std::vector<File> files;
  files.reserve(paths.size());
  for (const std::string& path : paths) files.emplace_back(path, options);
  const bool zero_based =
      options.zero_based.value_or(std::ranges::any_of(files, &File::has_index_zero));
  const bool has_sets = options.classes || std::ranges::any_of(files, &File::has_label_sets);
  const Rules rules = {
      zero_based ? 0 : 1, options.features,
      has_sets ? options.classes.value_or(kMostClasses) : std::optional<int64_t>()};

  int64_t features = 0;
  int64_t classes = 0;
  for (const File& file : files) {
    file.check(rules);
    features = larger(features, count_up_to_largest(file.indices) - rules.first_index);
    if (has_sets) classes = larger(classes, count_up_to_largest(file.labels.to(kLong)));
  }
  std::vector<LibsvmData> all;
  all.reserve(files.size());
  for (const File& file : files) {
    all.push_back(
        file.data(rules.first_index, options.features.value_or(features),
                  has_sets ? options.classes.value_or(classes) : std::optional<int64_t>()));
  }
  return all;
}

LibsvmData read_libsvm(const std::string& path, const LibsvmOptions& options) {
  return read_libsvm_files({path}, options)[0];
}

}  // namespace lacuna::io
