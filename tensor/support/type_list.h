#pragma once

#include <type_traits>

#include "lacuna/tensor/support/portable.h"

namespace lacuna {

template <class T, class Visitor>
void call_with(const Visitor& visitor) {
  visitor(T{});
}

/// A closed set of types, numbered so that a choice among them can cross the back-end interface.
template <class... Types>
struct TypeList {
  template <class T>
    requires(std::is_same_v<T, Types> || ...)
  static constexpr int kIndex = [] {
    int index = 0;
    (void)((std::is_same_v<T, Types> || (++index, false)) || ...);
    return index;
  }();

  /// Calls `visitor(T{})` for the type with the given index, through a table.
  template <class Visitor>
  static void visit(int index, const Visitor& visitor) {
    static constexpr void (*kCalls[])(const Visitor&) = {&call_with<Types, Visitor>...};
    kCalls[index](visitor);
  }

  /// The same through branches, which a CUDA thread can take.
  template <class Visitor>
  LACUNA_PORTABLE static void branch(int index, const Visitor& visitor) {
    (void)((index == kIndex<Types> && (visitor(Types{}), true)) || ...);
  }
};

}  // namespace lacuna
