#pragma once

#include <cstdint>
#include <iosfwd>

namespace lacuna {

/// How a tensor is stored. kSparse is the coordinate format, COO.
enum class Layout : uint8_t { kStrided, kSparse, kSparseCsr, kSparseCsc };
using enum Layout;

std::ostream& operator<<(std::ostream& out, Layout layout);

}  // namespace lacuna
