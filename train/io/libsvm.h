#pragma once

#include <optional>
#include <string>

#include "lacuna/autograd/tensor.h"

namespace lacuna::io {

struct LibsvmOptions {
  /// The number of columns; by default, as many as the file uses. Give a test file that of its
  /// training file.
  std::optional<int64_t> features = {};
  /// Whether the file counts features from 0 instead of 1. By default it does if it has an index 0.
  std::optional<bool> zero_based = {};

  /// Makes the labels a matrix of this many columns, even if every row happens to have one label.
  std::optional<int64_t> classes = {};
};

struct LibsvmData {
  /// Double CSR, [rows, features].
  Tensor features;
  /// Double, [rows]. If any row has several labels or none, Double CSR, [rows, classes], with a 1
  /// for each.
  Tensor labels;
  /// Long, [rows]; undefined unless the rows have `qid:`.
  Tensor query_ids;
};

/// Reads lines of `label[,label...] [qid:n] index:value ... [# comment]` onto the CPU, from a file
/// that is plain or packed with gzip or bzip2. A first line of counts is passed over. Indices may
/// come in any order, and duplicates are summed.
LibsvmData read_libsvm(const std::string& path, const LibsvmOptions& options = {});

}  // namespace lacuna::io
