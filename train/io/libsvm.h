#pragma once

/// \file
/// Reading data sets in the LIBSVM format.

#include <optional>
#include <string>
#include <vector>

#include "lacuna/autograd/tensor.h"

namespace lacuna::io {

/// The options of read_libsvm().
struct LibsvmOptions {
  /// The number of columns, which defaults to as many as the file uses. For a test file, give the
  /// number that its training file has.
  std::optional<int64_t> features = {};
  /// Whether the file numbers its features from 0 instead of 1. By default this is true if the file
  /// has an index 0.
  std::optional<bool> zero_based = {};

  /// The number of classes of a multi-label file. If set, the labels are a matrix with this many
  /// columns, even if every row has exactly one label.
  std::optional<int64_t> classes = {};
};

/// The contents of a LIBSVM file.
struct LibsvmData {
  /// The features, as a Double CSR matrix of shape [rows, features].
  Tensor features;
  /// The labels, as a Double vector with one for each row. If any row has several labels or none,
  /// they are a Double CSR matrix of shape [rows, classes], with a 1 for each label.
  Tensor labels;
  /// The query of each row, as a Long vector, with −1 for a row without `qid:`. It is undefined if
  /// no row has one.
  Tensor query_ids;
};

/// Reads a LIBSVM file, plain or compressed with gzip or bzip2, onto the CPU. Its lines have the
/// form `label[,label...] [qid:n] index:value ... [# comment]`. A first line of counts is skipped.
/// Indices may come in any order, and duplicates are summed.
LibsvmData read_libsvm(const std::string& path, const LibsvmOptions& options = {});

/// Reads files that belong together, such as a training set and its test set. What the options
/// leave open is decided from all of them, so their features and classes are numbered alike.
std::vector<LibsvmData> read_libsvm_files(const std::vector<std::string>& paths,
                                          const LibsvmOptions& options = {});

}  // namespace lacuna::io
