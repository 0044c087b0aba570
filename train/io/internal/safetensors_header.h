#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lacuna::io {

/// The fields that Lacuna reads, of a tensor, of the metadata, or of a sparse tensor's description
/// or a checksum in it.
struct HeaderRecord {
  std::optional<std::string> dtype;
  std::optional<std::string> layout;
  std::optional<std::string> version;
  std::optional<std::string> sparse;
  std::optional<std::string> checksums;
  std::optional<std::string> xxh3;
  std::optional<std::vector<int64_t>> shape;
  std::optional<std::vector<int64_t>> data_offsets;
};

inline constexpr const char* kMetadata = "__metadata__";
inline constexpr const char* kVersionKey = "lacuna.version";
inline constexpr const char* kSparseKey = "lacuna.sparse";
inline constexpr const char* kChecksumsKey = "lacuna.checksums";
inline constexpr const char* kFormatVersion = "2";
inline constexpr const char* kIndicesSuffix = ":indices";
inline constexpr const char* kValuesSuffix = ":values";
inline constexpr int64_t kLargestHeader = 100'000'000;  // the format's own limit

/// In the order of Layout.
inline constexpr std::array<std::string_view, 4> kLayoutNames = {"", "coo", "csr", "csc"};

/// Calls `use` for each member of a JSON object of records as it is parsed. It streams because a
/// parsed document would take many times the memory of its text. Errors begin with `op`.
void for_each_record(std::string_view op, std::string_view json,
                     const std::function<void(const std::string& name, HeaderRecord)>& use);

}  // namespace lacuna::io
