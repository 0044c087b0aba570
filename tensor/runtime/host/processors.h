#pragma once

namespace lacuna::cpu {

/// How many processors this process may keep busy, by its affinity and its control groups.
int available_processors() noexcept;

/// Gives the calling thread the process's affinity, in place of that of the thread which started
/// it.
void run_on_any_processor() noexcept;

}  // namespace lacuna::cpu
