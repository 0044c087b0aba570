#pragma once

/// \file
/// Reading and writing safetensors files, whose format is in docs/files.md.

#include <string>

#include "lacuna/train/state_dict.h"

namespace lacuna::io {

/// Writes dense and sparse tensors, from any device, to a safetensors file. If the write fails or
/// is interrupted, an existing file at the path is left intact. It refuses one rank's shard of a
/// table, which could be mistaken for the whole table: use a distributed::ShardedCheckpoint, or
/// save the result of the table's `gather()`.
void save(const std::string& path, const StateDict& tensors);

/// Writes a file as save() does, but accepts shards of tables. Use it for a file that is known to
/// be one rank's among others.
void save_shares(const std::string& path, const StateDict& tensors);

/// Reads a safetensors file onto the CPU, and verifies its checksums if Lacuna wrote it. A dtype
/// that Lacuna lacks is widened exactly. A path that ends in ".json" is taken as the index of a
/// model in several files, all of which are read.
StateDict load(const std::string& path);

}  // namespace lacuna::io
