#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include "lacuna/lacuna.h"

namespace examples {

/// Some of the advertisements in a log.
struct Impressions {
  static constexpr int64_t kNumbers = 13;
  static constexpr int64_t kIds = 26;

  /// Every `parts`-th one, from `part` on.
  Impressions share(int64_t part, int64_t parts) const;

  lacuna::Tensor labels;   // 1 for a click
  lacuna::Tensor numbers;  // [count, kNumbers], on a logarithmic scale
  lacuna::Tensor ids;      // [count, kIds], hashed to below ClickLog::kBuckets
};

/// A log of advertisements and whether each was clicked, which is never in memory as a whole. Every
/// tenth one is held out for testing.
///
/// A file has Criteo's format. Each line has a label, 13 numbers and 26 hexadecimal ids, separated
/// by tabs. Any field but the label may be empty.
class ClickLog {
 public:
  static constexpr int64_t kBuckets = 100'003;
  enum class Part : uint8_t { kTraining, kTest };

  /// Without a path, the log is generated.
  explicit ClickLog(std::string path) : path_(std::move(path)) {}

  /// Reads a part from start to end. A bad line is an error that gives its number.
  void for_each_batch(Part part, int64_t size,
                      const std::function<void(const Impressions&)>& use) const;

 private:
  std::string path_;
};

}  // namespace examples
