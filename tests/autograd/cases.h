#pragma once

#include <string>
#include <vector>

#include "lacuna/lacuna.h"

namespace lacuna {

/// An argument of an operation, whose numbers are drawn at random.
struct Argument {
  enum class Kind : uint8_t { kDense, kPositive, kSparse };

  Kind kind;
  Dims sizes;
};

/// What a case with sparse arguments gives when they are replaced by their dense equivalents.
enum class Twin : uint8_t {
  kSame,     // the same result, and the same gradients at the stored entries
  kDiffers,  // something else, or an error: it is about stored entries as such
};

struct Case {
  std::string name;
  std::vector<Argument> arguments;
  Tensor (*apply)(const std::vector<Tensor>&);
  Twin twin = Twin::kSame;
};

/// Every differentiable operation, in each of its forms.
const std::vector<Case>& all_cases();

}  // namespace lacuna
