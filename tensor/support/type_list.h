#pragma once

#include <tuple>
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

  /// The same through a binary tree of branches, which a CUDA thread can take.
  template <int kFirst = 0, int kEnd = sizeof...(Types), class Visitor>
  LACUNA_PORTABLE static void branch(int index, const Visitor& visitor) {
    if constexpr (constexpr int kMiddle = (kFirst + kEnd) / 2; kMiddle == kFirst) {
      visitor(std::tuple_element_t<kFirst, std::tuple<Types...>>{});
    } else if (index < kMiddle) {
      branch<kFirst, kMiddle>(index, visitor);
    } else {
      branch<kMiddle, kEnd>(index, visitor);
    }
  }

  /// Calls `visitor` with an object whose type has the given index.
  template <class Visitor>
  static void visit_object(int index, const void* object, const Visitor& visitor) {
    TypeList<const Types*...>::visit(
        index, [&]<class Pointer>(Pointer) { visitor(*static_cast<Pointer>(object)); });
  }
};

}  // namespace lacuna
