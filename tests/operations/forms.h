#pragma once

#include <vector>

#include "tests/operations/cases.h"

namespace lacuna {

using namespace table;

/// How the arguments of a case are stored.
struct Form {
  enum class Entries : uint8_t { kSome, kNone, kOne, kSomeZero, kDiagonal, kAll };

  const char* name;
  Layout layout;
  int64_t m = 3;
  bool is_view = false;
  Entries entries = Entries::kSome;
};

/// Leaves that require gradients. A sparse one has an empty row.
std::vector<Tensor> draw_arguments(const Case& operation, const Form& form);

}  // namespace lacuna
