#pragma once

/// \file
/// The exception that Lacuna throws.

#include <concepts>
#include <iosfwd>
#include <stdexcept>
#include <string>
#include <string_view>

#include "lacuna/tensor/support/scoped.h"

namespace lacuna {

/// The exception that Lacuna throws. Its message begins with the operation's name. The library
/// stays usable afterwards.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// \cond INTERNAL
/// A string stream that is the same in any locale. It keeps <sstream> and <ostream> out of this
/// header, since they would take a second to compile in each file of a program.
class TextStream : Scoped {
 public:
  TextStream();
  ~TextStream();

  template <class Part>
  void add(const Part& part) {
    if constexpr (std::convertible_to<const Part&, std::string_view>) {
      add_text(part);
    } else if constexpr (std::same_as<Part, char>) {
      add_text({&part, 1});
    } else if constexpr (std::integral<Part>) {
      add_text(std::to_string(part));
    } else if constexpr (std::floating_point<Part>) {
      add_real(part);
    } else {
      stream() << part;
    }
  }

  std::string text() const;

 private:
  std::ostream& stream();
  void add_text(std::string_view text);
  void add_real(double real);

  std::ostringstream* stream_;
};

/// Prints its arguments into one string.
template <class... Parts>
std::string to_text(const Parts&... parts) {
  TextStream stream;
  (stream.add(parts), ...);
  return stream.text();
}

/// Throws an Error that reads "operation: parts...".
template <class... Parts>
// NOLINTNEXTLINE(performance-unnecessary-value-param): by value, all literals are one type
[[noreturn, gnu::cold, gnu::noinline]] void fail(std::string_view operation, Parts... parts) {
  throw Error(to_text(operation, ": ", parts...));
}
/// \endcond

}  // namespace lacuna
