#include "lacuna/tensor/types/layout.h"

#include <array>
#include <ostream>

namespace lacuna {

std::ostream& operator<<(std::ostream& out, Layout layout) {
  static constexpr std::array kNames = {"Strided", "Sparse", "SparseCsr", "SparseCsc"};
  return out << kNames.at(static_cast<size_t>(layout));
}

}  // namespace lacuna
