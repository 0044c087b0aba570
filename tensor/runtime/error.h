#pragma once

/// \file
/// The exception that Lacuna throws.

#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace lacuna {

/// The exception that Lacuna throws. Its message begins with the operation's name. The library
/// stays usable afterwards.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// \cond INTERNAL
/// Prints its arguments into one string, the same in any locale.
template <class... Parts>
std::string to_text(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

/// Throws an Error that reads "operation: parts...".
template <class... Parts>
// NOLINTNEXTLINE(performance-unnecessary-value-param): by value, all literals are one type
[[noreturn, gnu::cold, gnu::noinline]] void fail(std::string_view operation, Parts... parts) {
  throw Error(to_text(operation, ": ", parts...));
}
/// \endcond

}  // namespace lacuna
