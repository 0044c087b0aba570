#pragma once

// The table of operations. Each row is checked by the tests in this folder, compared with libtorch
// by ./dev parity, and timed beside it by ./dev bench operations. For those two the table is
// compiled a second time, against libtorch, with LACUNA_PEER defined.

#include <algorithm>
#include <array>
#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#ifdef LACUNA_PEER
#include <torch/torch.h>
#else
#include "lacuna/lacuna.h"
#endif

namespace table {

#ifdef LACUNA_PEER
using namespace at;
namespace optim = torch::optim;
#else
using namespace lacuna;
#endif

using indexing::Ellipsis, indexing::None, indexing::Slice;
using Shape = std::vector<int64_t>;

/// The sizes that the rows' arguments are made of. Expressions work at any sizes. References are
/// written for these defaults, except that `m` may be zero.
struct Sizes {
  int64_t m = 3;
  int64_t n = 4;
  int64_t h = 3;
  /// The number of ids.
  int64_t q = 5;
  /// The width of the dense matrix in a sparse product or a lookup.
  int64_t w = 2;
};

/// The integers that expressions index with: q ids below n, and the offsets of h bags of them.
inline constexpr std::array<int64_t, 5> kIds = {2, 0, 2, 1, 2};
struct Indices {
  Tensor ids = tensor(Shape(kIds.begin(), kIds.end()));
  Tensor offsets = tensor(Shape{0, 3, 3});
};

/// An argument of an operation, whose numbers are drawn at random.
struct Argument {
  /// The last two are Long, and never zero.
  enum class Range : uint8_t { kAny, kPositive, kProbability, kInteger, kPositiveInteger };

  bool is_integer() const { return range >= Range::kInteger; }
  /// Turns reals of either sign into such integers.
  Tensor as_integers(const Tensor& reals, double scale) const {
    const Tensor size = (reals.abs() * scale + 1).to(kLong);
    return range == Range::kInteger ? where(reals < 0, -size, size) : size;
  }

  bool operator==(const Argument&) const = default;

  Shape sizes;
  int sparse_dim = 0;
  Range range = Range::kAny;
};

inline Argument strided(const Shape& sizes) { return {sizes}; }
inline Argument positive(const Shape& sizes) { return {sizes, 0, Argument::Range::kPositive}; }
inline Argument probability(const Shape& sizes) {
  return {sizes, 0, Argument::Range::kProbability};
}
inline Argument integers(const Shape& sizes) { return {sizes, 0, Argument::Range::kInteger}; }
inline Argument counts(const Shape& sizes) { return {sizes, 0, Argument::Range::kPositiveInteger}; }
inline Argument stored(const Shape& sizes, int sparse_dim = 2) { return {sizes, sparse_dim}; }

// Traits that the tests need to know.

/// It is about stored entries as such, so dense equivalents of its arguments give something else.
inline constexpr int kOfStored = 1 << 0;
/// It has no derivative where a stored value is zero.
inline constexpr int kKinkAtZero = 1 << 1;
/// Each dtype, and each library, draws random numbers of its own.
inline constexpr int kRandom = 1 << 2;
/// Its later arguments, such as a bias, may be undefined.
inline constexpr int kOptionalArguments = 1 << 3;
/// −∞ in its first dense or only argument is a mask, which gets no gradient, whatever the result's
/// is.
inline constexpr int kTakesMasks = 1 << 4;
/// It is a view of a dense tensor, but some sparse layouts make it a copy, which takes writes.
inline constexpr int kReorders = 1 << 5;
/// −∞ is only a number to it, as in a matrix product, and may make its gradients NaN.
inline constexpr int kHasNoMasks = 1 << 6;
/// It is several operations, between which a half type is rounded.
inline constexpr int kSeveralSteps = 1 << 7;
/// Its derivative is a small difference of large terms when the arguments are far from zero, which
/// even Float cannot resolve.
inline constexpr int kSaturates = 1 << 8;

// Traits for running beside libtorch.

/// Its sparse matrices are CSR there, since libtorch is at its best with those. Others are COO.
inline constexpr int kInCsr = 1 << 9;
/// It is timed on large graphs too, and not only on one that is small enough to be made dense.
inline constexpr int kOnGraphs = 1 << 10;
/// Its result is nearly dense for a graph that has hubs, so it is not timed on those.
inline constexpr int kFillsIn = 1 << 11;

class Plain;

/// An operation as one library spells it. Only the library that is being compiled has `apply`.
struct Expression {
  const char* text = nullptr;
  Tensor (*apply)(const Tensor& a, const Tensor& b, const Tensor& c, const Tensor& ids,
                  const Tensor& offsets) = nullptr;
};

struct Case {
  /// Applies it to three arguments, of which those that it does not take are undefined.
  Tensor apply(const std::vector<Tensor>& x, const Indices& indices) const {
    return (ours.apply ? ours : theirs).apply(x[0], x[1], x[2], indices.ids, indices.offsets);
  }

  /// Applies it at the default sizes, and with the same random numbers each time.
  Tensor operator()(std::vector<Tensor> x) const {
    if (traits & kRandom) manual_seed(kSeed);
    x.resize(3);
    return apply(x, {});
  }

  friend std::ostream& operator<<(std::ostream& out, const Case& op) { return out << op.ours.text; }

  bool is_sparse() const { return std::ranges::any_of(arguments, &Argument::sparse_dim); }
  bool is_in_torch() const { return theirs.text != nullptr; }

  static constexpr uint64_t kSeed = 3;

  std::string name;
  std::vector<Argument> arguments;
  Expression ours;
  Expression theirs;
  Shape result_sizes;
  double (*reference)(const Plain& a, const Plain& b, const Plain& c, int i, int j, int k, int l);
  int traits = 0;
};

#define APPLY(...)                                                         \
  []([[maybe_unused]] const Tensor& a, [[maybe_unused]] const Tensor& b,   \
     [[maybe_unused]] const Tensor& c, [[maybe_unused]] const Tensor& ids, \
     [[maybe_unused]] const Tensor& offsets) -> Tensor { return __VA_ARGS__; }

// An operation on the arguments a, b and c is written in one of three ways:
//   OP(expression)                           both libraries spell it alike;
//   LACUNA(expression), TORCH(expression)    libtorch has another spelling, or a faster one;
//   LACUNA(expression), kNotInTorch          libtorch lacks it.
// IS(expression) is the reference: element (i, j, k, l) of the result, in plain arithmetic.
#ifdef LACUNA_PEER
#define LACUNA(...) {#__VA_ARGS__}
#define TORCH(...) {#__VA_ARGS__, APPLY(__VA_ARGS__)}
#define IS(...) nullptr
#else
#define LACUNA(...) {#__VA_ARGS__, APPLY(__VA_ARGS__)}
#define TORCH(...) {#__VA_ARGS__}
#define IS(...)                                                                       \
  []([[maybe_unused]] const Plain& a, [[maybe_unused]] const Plain& b,                \
     [[maybe_unused]] const Plain& c, [[maybe_unused]] int i, [[maybe_unused]] int j, \
     [[maybe_unused]] int k, [[maybe_unused]] int l) -> double { return __VA_ARGS__; }
#endif
#define OP(...) LACUNA(__VA_ARGS__), TORCH(__VA_ARGS__)
inline constexpr Expression kNotInTorch = {};

/// Unlike `parts[i]`, this throws an Error when a test has spoilt the argument.
inline Tensor nth(const std::vector<Tensor>& parts, size_t i) {
#ifndef LACUNA_PEER
  if (i >= parts.size()) fail("nth", "there are only ", parts.size(), " parts");
#endif
  return parts.at(i);
}

/// Every differentiable operation, in each of its forms.
std::vector<Case> dense_cases(const Sizes& sizes = {});
std::vector<Case> sparse_cases(const Sizes& sizes = {});

/// Operations that have no derivative, or give another dtype. The tests check only their values.
std::vector<Case> value_cases(const Sizes& sizes = {});
std::vector<Case> sparse_value_cases(const Sizes& sizes = {});

inline std::vector<Case> operator+(std::vector<Case> first, const std::vector<Case>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace table
