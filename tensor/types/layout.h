#pragma once

/// \file
/// The dense and sparse storage formats.

#include <cstdint>
#include <iosfwd>

namespace lacuna {

/// The formats in which a tensor can be stored.
enum class Layout : uint8_t {
  kStrided,    ///< Dense: every element is stored.
  kSparse,     ///< The coordinate format, COO.
  kSparseCsr,  ///< Compressed sparse rows, CSR.
  kSparseCsc   ///< Compressed sparse columns, CSC.
};
using enum Layout;

/// Prints the name of a layout.
std::ostream& operator<<(std::ostream& out, Layout layout);

}  // namespace lacuna
