#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace examples {

struct Flag {
  const char* name;
  std::string_view placeholder;
  std::string fallback;
  std::string_view help;
};

class Flags {
 public:
  explicit Flags(std::map<std::string, std::string> values) : values_(std::move(values)) {}

  const std::string& text(const std::string& name) const { return values_.at(name); }
  int64_t count(const std::string& name) const;

 private:
  std::map<std::string, std::string> values_;
};

/// What the examples share: flags, the default device, the seed, and a message for an error.
struct Program {
  std::string_view name;
  std::string_view summary;
  std::vector<Flag> own_flags;
  int64_t default_epochs;
  void (*train)(const Flags&);

  /// Returns the exit status.
  int run(int argc, char** argv) const;
};

}  // namespace examples
