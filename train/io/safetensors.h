#pragma once

// docs/files.md has the format.

#include <string>

#include "lacuna/train/state_dict.h"

namespace lacuna::io {

/// Writes dense and sparse tensors, from any device, as a safetensors file. If that fails or is cut
/// short, an old file at the path stays whole.
void save(const std::string& path, const StateDict& tensors);

/// Reads any safetensors file whose dtypes Lacuna has, onto the CPU.
StateDict load(const std::string& path);

}  // namespace lacuna::io
