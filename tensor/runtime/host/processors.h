#pragma once

#include <filesystem>
#include <optional>

namespace lacuna::cpu {

/// How many processors this process may keep busy, by its affinity and its control groups.
int available_processors() noexcept;

/// The tightest quota of this process's control groups and those above them, of either version, in
/// processors and rounded up. `root` stands for "/".
std::optional<int> processor_quota(const std::filesystem::path& root);

/// Gives the calling thread the process's affinity, in place of that of the thread which started
/// it.
void run_on_any_processor() noexcept;

}  // namespace lacuna::cpu
