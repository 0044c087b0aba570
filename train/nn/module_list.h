#pragma once

/// \file
/// A list of submodules.

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "lacuna/train/nn/module.h"

namespace lacuna::nn {

/// A list of modules of one type, or of its subclasses, which are registered under the names "0",
/// "1", and so on. Unlike Sequential it has no forward of its own: loop over it.
template <std::derived_from<Module> Part = Layer>
class ModuleList : public Module {
 public:
  /// Appends a module that others may share.
  void push_back(std::shared_ptr<Part> part) {
    parts_.push_back(register_module(std::to_string(parts_.size()), std::move(part)));
  }

  /// Appends a module.
  template <std::derived_from<Part> Derived>
  void push_back(Derived part) {
    emplace_back<Derived>(std::move(part));
  }

  /// Constructs a module from the given arguments, appends it and returns it.
  template <std::derived_from<Part> Derived = Part, class... Arguments>
  Derived& emplace_back(Arguments&&... arguments) {
    const auto part = std::make_shared<Derived>(std::forward<Arguments>(arguments)...);
    push_back(part);
    return *part;
  }

  /// Returns the number of modules.
  size_t size() const { return parts_.size(); }

  /// Returns the module at a position.
  Part& operator[](size_t i) const {
    if (i >= size()) fail("ModuleList", "there is no module ", i, " among ", size());
    return *parts_[i];
  }

  /// Returns an iterator over shared pointers to the modules.
  auto begin() const { return parts_.begin(); }
  /// Returns the end of that range.
  auto end() const { return parts_.end(); }

 private:
  std::vector<std::shared_ptr<Part>> parts_;
};

}  // namespace lacuna::nn
