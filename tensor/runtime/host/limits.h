#pragma once

// What the system lets this process use. Control groups may be of either version, and `root` stands
// for "/".

#include <cstdint>
#include <filesystem>
#include <optional>

namespace lacuna::cpu {

/// The tightest quota of this process's control groups and those above them, in processors and
/// rounded up.
std::optional<int64_t> processor_quota(const std::filesystem::path& root);

/// The most bytes that this process could have: the least of the machine's memory, the limit on its
/// address space, and those of its control groups.
uint64_t memory_limit(const std::filesystem::path& root = "/");

}  // namespace lacuna::cpu
