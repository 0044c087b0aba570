#pragma once

// How the ingredients of a table's gradient meet the other kinds of gradient.

#include <optional>
#include <span>

#include "lacuna/engine/variable_state.h"
#include "lacuna/sparse/algebra/lookups.h"

namespace lacuna::engine {

/// The ingredients that a gradient is, or null.
inline const sparse::Lookups* lookups_of(const Variable& grad) {
  return grad.defined() ? value_of("backward", grad).lookups() : nullptr;
}

/// Adds more lookups to those held, if any.
void append(std::optional<sparse::Lookups>& held, const sparse::Lookups& more);

/// Returns grad + lookups. The sum is dense if `grad` is, and then the host does not wait, and
/// `grad` may be written to if it is reusable. An undefined `grad` is zero.
Variable add_lookups(Variable grad, const sparse::Lookups& lookups);

/// Copies each upstream gradient and each list of weights that anyone else could still write to.
void own_ingredients(std::span<sparse::Lookups* const> all);

}  // namespace lacuna::engine
