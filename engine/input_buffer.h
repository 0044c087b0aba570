#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "lacuna/engine/linear_nodes.h"
#include "lacuna/engine/variable_state.h"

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
///   any      patch      keep it; once the patches hold as many numbers as the whole, add their sum
///   any      lookups    keep them; all are sorted together at the end, if they must be at all
///
/// Gradients of a half type are summed in Float, and rounded once when they are taken.
class InputBuffer {
 public:
  /// The gradient comes from the current stream of its device. Sums are made on the stream of the
  /// first one.
  void add(Variable incoming);
  void add(Patch incoming, const OutputSpec& spec);

  /// What the gradients of lookups become, if nothing else arrived.
  enum class Form : uint8_t { kDense, kSparse, kLookups };

  /// The sum so far, ready for the current stream. Undefined if nothing arrived. This empties the
  /// buffer.
  Variable take(Form form = Form::kSparse);

  bool has_lookups() const { return backlog_ && backlog_->lookups; }

 private:
  // State that few buffers need, and so is kept out of line.
  struct Backlog {
    std::vector<Variable> pieces;  // sparse, and not yet added
    std::optional<sparse::Lookups> lookups;
    std::vector<Patch> patches;
    int64_t patched = 0;  // the total number of elements in `patches`
    const OutputSpec* spec = nullptr;
    std::optional<DType> half_type;  // the gradients' dtype, if the sum is kept in Float
  };

  Backlog& backlog();
  void receive_from(Device device);
  void sum_in(Variable incoming);
  void sum_in_patches();

  Variable held_;
  Stream stream_;
  std::unique_ptr<Backlog> backlog_;
};

}  // namespace lacuna::engine
