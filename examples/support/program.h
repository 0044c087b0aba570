#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace examples {

struct Flags {
  std::string data;  // empty for generated data
  std::string device = "cpu";
  int64_t seed = 0;
  int64_t epochs = 0;
};

/// What the examples share: flags, the default device, the seed, and a message for an error.
struct Program {
  std::string_view name;
  std::string_view summary;
  std::string_view data_files;
  int64_t default_epochs;
  void (*train)(const Flags&);

  /// Returns the exit status.
  int run(int argc, char** argv) const;
};

}  // namespace examples
