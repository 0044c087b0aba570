#pragma once

// The arguments of products with a sparse weight: a canonical matrix of reals, dense enough that
// its rows share their columns, which multiplies a batch of vectors. Those are called tokens here.

#include <cstdint>

#include "lacuna/tensor/kernels/memory.h"

namespace lacuna {

class PlanCache;

enum class WeightKernel : uint8_t {
  kNone,    // the plain SpMM and SDDMM do as well
  kPanels,  // each entry multiplies several registers of tokens
  kStrips,  // a few rows at a time are made dense
};

enum class WeightProduct : uint8_t { kPlain, kTransposed, kGradient };

/// What decides between the kernels.
struct WeightShape {
  int64_t rows;
  int64_t columns;
  int64_t entries;
  int64_t tokens;
  DType dtype;
  bool tokens_are_rows;  // in memory
  WeightProduct product;
};

struct WeightPattern {
  const PlanCache* plans;
  IndexInput offsets;
  IndexInput column_of_each;
  int64_t rows;
  int64_t columns;
  int64_t entries;
};

/// A contiguous matrix of tokens: [tokens, features] if they are rows, or else its transpose.
struct Tokens {
  int64_t count;
  bool are_rows;
};

/// Multiplies each token of `in` by a matrix. kStrips needs tokens that are rows, and only it can
/// multiply by the transpose.
struct WeightProductArgs {
  WeightKernel kernel;
  Output out;
  WeightPattern pattern;
  Input values;
  bool transposed;
  Input in;
  Tokens tokens;
};

/// For each entry (i, j), the sum over the tokens of feature i of `left` times feature j of
/// `right`.
struct WeightGradientArgs {
  WeightKernel kernel;
  Output out;
  WeightPattern pattern;
  Input left;
  Input right;
  Tokens tokens;
};

}  // namespace lacuna
