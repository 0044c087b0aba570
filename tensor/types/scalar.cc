#include "lacuna/tensor/types/scalar.h"

#include <ostream>

namespace lacuna {

std::ostream& operator<<(std::ostream& out, Scalar number) {
  return number.dtype_ == kDouble ? out << number.real_ : out << number.integer_;
}

}  // namespace lacuna
