#pragma once

#include <optional>
#include <string>

#include "lacuna/autograd/tensor.h"

namespace lacuna::io {

struct LibsvmOptions {
  /// The number of columns; by default, as many as the file uses. Give a test file that of its
  /// training file.
  std::optional<int64_t> features = {};
  /// Whether the file counts features from 0 instead of 1.
  bool zero_based = false;
};

struct LibsvmData {
  Tensor features;   // Double CSR, [rows, features]
  Tensor labels;     // Double, [rows]
  Tensor query_ids;  // Long, [rows]; undefined unless the rows have `qid:`
};

/// Reads lines of `label [qid:n] index:value ... [# comment]` onto the CPU. Indices may come in any
/// order, and duplicates are summed.
LibsvmData read_libsvm(const std::string& path, const LibsvmOptions& options = {});

}  // namespace lacuna::io
