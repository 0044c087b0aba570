#pragma once

#include <vector>

#include "lacuna/engine/variable.h"

namespace lacuna::engine {

/// Sums the gradients that arrive for one output of a node. They have one shape, dtype and device.
///
///   held     incoming
///   nothing  any        move it in
///   any      undefined  ignore it
///   dense    dense      add into whichever may be reused
///   dense    sparse     scatter into the dense one
///   sparse   dense      the same: dense is always the accumulator
///   sparse   sparse     add the values if the pattern is the same; else keep both, and merge all
///                       the pieces at the end, since merging them in pairs is quadratic
class InputBuffer {
 public:
  /// The gradient comes from the current stream of its device. Sums are made on the stream of the
  /// first one.
  void add(Variable incoming);

  /// The sum so far, ready for the current stream. Undefined if nothing arrived. This empties the
  /// buffer.
  Variable take();

 private:
  Variable held_;
  Stream stream_;
  std::vector<Variable> earlier_pieces_;  // sparse, and not yet added
};

}  // namespace lacuna::engine
