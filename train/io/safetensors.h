#pragma once

// docs/files.md has the format.

#include <string>

#include "lacuna/train/state_dict.h"

namespace lacuna::io {

/// Writes dense and sparse tensors, from any device, as a safetensors file. If that fails or is cut
/// short, an old file at the path stays whole. One rank's share of a table is refused, since the
/// file would pass for the whole; use a ShardedCheckpoint, or save the table's gather().
void save(const std::string& path, const StateDict& tensors);

/// The same without that refusal, for a file that is known to be one rank's among others.
void save_shares(const std::string& path, const StateDict& tensors);

/// Reads a safetensors file onto the CPU, and verifies its checksums if Lacuna wrote it. A dtype
/// that Lacuna lacks is widened exactly. A path that ends in ".json" is the index of a model in
/// several files, all of which are read.
StateDict load(const std::string& path);

}  // namespace lacuna::io
