#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lacuna::io {

/// The fields that Lacuna reads, of a tensor, of the metadata, or of a sparse tensor's description.
struct HeaderRecord {
  std::optional<std::string> dtype;
  std::optional<std::string> layout;
  std::optional<std::string> version;
  std::optional<std::string> sparse;
  std::optional<std::vector<int64_t>> shape;
  std::optional<std::vector<int64_t>> data_offsets;
};

inline constexpr const char* kMetadata = "__metadata__";
inline constexpr const char* kVersionKey = "lacuna.version";
inline constexpr const char* kSparseKey = "lacuna.sparse";

/// Calls `use` for each member of a JSON object of records, as it is read. Nothing else is kept,
/// where a whole document would take many times the memory of its text. Errors begin with `op`.
void for_each_record(std::string_view op, std::string_view json,
                     const std::function<void(const std::string& name, HeaderRecord)>& use);

}  // namespace lacuna::io
