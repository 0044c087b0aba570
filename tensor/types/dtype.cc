#include "lacuna/tensor/types/dtype.h"

#include <array>
#include <ostream>
#include <utility>

namespace lacuna {

std::ostream& operator<<(std::ostream& out, DType dtype) {
  static constexpr std::array kNames = {"Bool", "Byte", "Char",     "Short", "Int",
                                        "Long", "Half", "BFloat16", "Float", "Double"};
  return out << kNames.at(std::to_underlying(dtype));
}

}  // namespace lacuna
