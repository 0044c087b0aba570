#pragma once

#include <string>

#include "lacuna/lacuna.h"

namespace examples {

/// Which items each user chose: two sparse [users, items] matrices of ones.
struct Interactions {
  /// Reads a folder of Matrix Market files, or generates interactions if its name is empty.
  static Interactions load(const std::string& folder);

  lacuna::Tensor train;
  lacuna::Tensor test;
};

}  // namespace examples
