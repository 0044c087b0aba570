#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "tests/operations/plain.h"

namespace lacuna {

/// An argument of an operation, whose numbers are drawn at random.
struct Argument {
  Dims sizes;
  int sparse_dim = 0;
  bool is_positive = false;
};

inline Argument strided(IntArrayRef sizes) { return {sizes.dims()}; }
inline Argument positive(IntArrayRef sizes) { return {sizes.dims(), 0, true}; }
inline Argument stored(IntArrayRef sizes, int sparse_dim = 2) { return {sizes.dims(), sparse_dim}; }

/// It is about stored entries as such, so dense equivalents of its arguments give something else.
inline constexpr int kOfStored = 1;
/// It has no derivative where a stored value is zero.
inline constexpr int kKinkAtZero = 2;
/// Each dtype draws random numbers of its own.
inline constexpr int kRandom = 4;
/// Its later arguments, such as a bias, may be undefined.
inline constexpr int kOptionalArguments = 8;
/// −∞ in its first dense or only argument is a mask, which gets no gradient, whatever the result's
/// is.
inline constexpr int kTakesMasks = 16;
/// It is a view of a dense tensor, but some sparse layouts make it a copy, which takes writes.
inline constexpr int kReorders = 32;
/// −∞ is only a number to it, as in a matrix product, and may make its gradients NaN.
inline constexpr int kHasNoMasks = 64;
/// It is several operations, between which a half type is rounded.
inline constexpr int kSeveralSteps = 128;

struct Case {
  struct Expression {
    const char* text;
    Tensor (*apply)(const Tensor& a, const Tensor& b, const Tensor& c);
  };

  Tensor operator()(std::vector<Tensor> x) const {
    x.resize(3);
    return expression.apply(x[0], x[1], x[2]);
  }

  friend std::ostream& operator<<(std::ostream& out, const Case& op) {
    return out << op.expression.text;
  }

  bool is_sparse() const { return std::ranges::any_of(arguments, &Argument::sparse_dim); }

  std::string name;
  std::vector<Argument> arguments;
  Expression expression;
  Dims result_sizes;
  double (*reference)(const Plain& a, const Plain& b, const Plain& c, int i, int j, int k, int l);
  int traits = 0;
};

/// An operation on the arguments a, b and c.
#define OP(...)                                                           \
  {#__VA_ARGS__,                                                          \
   []([[maybe_unused]] const Tensor& a, [[maybe_unused]] const Tensor& b, \
      [[maybe_unused]] const Tensor& c) -> Tensor { return __VA_ARGS__; }}

/// Element (i, j, k, l) of its result, in plain arithmetic.
#define IS(...)                                                                       \
  []([[maybe_unused]] const Plain& a, [[maybe_unused]] const Plain& b,                \
     [[maybe_unused]] const Plain& c, [[maybe_unused]] int i, [[maybe_unused]] int j, \
     [[maybe_unused]] int k, [[maybe_unused]] int l) -> double { return __VA_ARGS__; }

inline constexpr std::array kIds = {2, 0, 2, 1, 2};
inline Tensor ids() { return tensor(std::vector(kIds.begin(), kIds.end())); }

inline Tensor nth(const std::vector<Tensor>& parts, size_t i) {
  if (i >= parts.size()) fail("nth", "there are only ", parts.size(), " parts");
  return parts[i];
}

/// Dropout of 0.4 from a fixed seed, and the factor that it gives a stored number.
Tensor seeded_dropout(const Tensor& x);
double dropout_factor(int slot);

/// Every differentiable operation, in each of its forms. `m` is a size that may be zero.
std::vector<Case> dense_cases(int64_t m);
std::vector<Case> sparse_cases(int64_t m);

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
