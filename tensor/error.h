#pragma once

#include <sstream>
#include <stdexcept>
#include <string_view>

namespace lacuna {

/// What Lacuna throws. The message begins with the operation; the library stays usable afterwards.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws an Error that reads "operation: parts...".
template <class... Parts>
// NOLINTNEXTLINE(performance-unnecessary-value-param): by value, all literals are one type
[[noreturn, gnu::cold, gnu::noinline]] void fail(std::string_view operation, Parts... parts) {
  std::ostringstream message;
  message.imbue(std::locale::classic());
  message << operation << ": ";
  (message << ... << parts);
  throw Error(message.str());
}

}  // namespace lacuna
