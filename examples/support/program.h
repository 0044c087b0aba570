#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace examples {

struct Flags {
  std::string data;  // empty for generated data
  std::string out;
  std::string device = "cpu";
  int64_t seed = 0;
  int64_t epochs = 0;
};

/// What the examples share: flags, the default device, the seed, and a message for an error.
struct Program {
  std::string_view name;
  std::string_view summary;
  std::string_view data_files = {};  // if it reads any
  int64_t default_epochs;
  std::string_view default_out = {};  // if it writes a picture
  void (*train)(const Flags&);

  /// Returns the exit status.
  int run(int argc, char** argv) const;
};

}  // namespace examples
