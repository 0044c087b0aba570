#include "lacuna/tensor/types/layout.h"

#include <array>
#include <ostream>
#include <utility>

namespace lacuna {

std::ostream& operator<<(std::ostream& out, Layout layout) {
  static constexpr std::array kNames = {"Strided", "Sparse", "SparseCsr", "SparseCsc"};
  return out << kNames.at(std::to_underlying(layout));
}

}  // namespace lacuna
