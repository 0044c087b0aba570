#pragma once

// The maths of each elementwise operation, written once. V is a vector of lanes on the CPU, and one
// number in a CUDA thread. A new functor also goes into the list at the end.

#include <cstdint>
#include <limits>
#include <numbers>

#include "lacuna/tensor/kernels/scalar_math.h"
#include "lacuna/tensor/support/type_list.h"

namespace lacuna::fn {

/// How a functor's result type follows from the promoted type of its operands.
enum class Kind : uint8_t {
  kArithmetic,  // the same
  kFloating,    // the same, but integers become float
  kInteger,     // the same, and never real
  kPredicate,   // bool
};

template <Kind K, int Arity>
struct Functor {
  static constexpr Kind kKind = K;
  static constexpr int kArity = Arity;
};

template <int Arity>
using Arithmetic = Functor<Kind::kArithmetic, Arity>;
template <int Arity>
using Floating = Functor<Kind::kFloating, Arity>;
template <int Arity>
using Integer = Functor<Kind::kInteger, Arity>;
using Predicate = Functor<Kind::kPredicate, 2>;

// clang-format off
#define LACUNA_APPLY template <class V> LACUNA_PORTABLE static V apply

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// weight · x, where a weight of zero also cancels an infinite x, such as a masked logit.
struct Weigh : Floating<2> {
  LACUNA_APPLY(V weight, V x) { return select(weight == V(0), select(is_nan(x), x, V(0)), weight * x); }
};
// Whether the weight is zero and x is infinite, which is where Weigh differs from a plain product.
struct CancelsInfinity : Predicate {
  LACUNA_APPLY(V weight, V x) { return select(is_nan(x), V(0), select(weight == V(0), select(is_nan(x * weight), V(1), V(0)), V(0))); }
};
struct Unmasked : Floating<2> { LACUNA_APPLY(V g, V x) { return select(x == V(-kInfinity), V(0), g); } };
struct ShareUnmasked : Floating<3> { LACUNA_APPLY(V g, V x, V count) { return Unmasked::apply(g / count, x); } };
// g / total of each slope, where a slope of zero stays zero.
struct ShareSlope : Floating<3> { LACUNA_APPLY(V g, V slope, V total) { return select(slope == V(0), V(0), g / total * slope); } };
struct FiniteOrZero : Floating<1> { LACUNA_APPLY(V x) { return select(abs(x) < V(kInfinity), x, V(0)); } };

struct Copy : Arithmetic<1> { LACUNA_APPLY(V x) { return x; } };
struct Neg : Arithmetic<1> { LACUNA_APPLY(V x) { return -x; } };
struct Abs : Arithmetic<1> { LACUNA_APPLY(V x) { return abs(x); } };
struct Square : Arithmetic<1> { LACUNA_APPLY(V x) { return x * x; } };
struct Cube : Floating<1> { LACUNA_APPLY(V x) { return x * x * x; } };
struct SquareBackward : Floating<2> { LACUNA_APPLY(V g, V x) { return Weigh::apply(g, x + x); } };
struct Sign : Arithmetic<1> {
  LACUNA_APPLY(V x) { return select(x > V(0), V(1), select(x < V(0), V(-1), V(0))); }
};

struct AbsBackward : Floating<2> { LACUNA_APPLY(V g, V x) { return g * Sign::apply(x); } };
struct Add : Arithmetic<2> { LACUNA_APPLY(V a, V b) { return a + b; } };
struct Sub : Arithmetic<2> { LACUNA_APPLY(V a, V b) { return a - b; } };
struct Mul : Arithmetic<2> { LACUNA_APPLY(V a, V b) { return a * b; } };
struct Div : Floating<2> { LACUNA_APPLY(V a, V b) { return a / b; } };
struct AbsMul : Floating<2> { LACUNA_APPLY(V a, V b) { return abs(a * b); } };
struct Pow : Arithmetic<2> { LACUNA_APPLY(V a, V b) { return power(a, b); } };
struct AddScaled : Arithmetic<3> { LACUNA_APPLY(V a, V b, V scale) { return a + b * scale; } };
struct Maximum : Arithmetic<2> { LACUNA_APPLY(V a, V b) { return maximum(a, b); } };
struct Minimum : Arithmetic<2> { LACUNA_APPLY(V a, V b) { return minimum(a, b); } };
struct Where : Arithmetic<3> { LACUNA_APPLY(V test, V a, V b) { return select(test == V(0), b, a); } };

// NaN passes, and a bound that is NaN limits nothing.
struct Clamp : Arithmetic<3> {
  LACUNA_APPLY(V x, V low, V high) {
    const V raised = select(x < low, low, x);
    return select(high < raised, high, raised);
  }
};
struct WhereLess : Arithmetic<3> { LACUNA_APPLY(V g, V a, V b) { return select(a < b, g, V(0)); } };

struct Equal : Predicate { LACUNA_APPLY(V a, V b) { return select(a == b, V(1), V(0)); } };
struct NotEqual : Predicate { LACUNA_APPLY(V a, V b) { return select(a == b, V(0), V(1)); } };
struct Less : Predicate { LACUNA_APPLY(V a, V b) { return select(a < b, V(1), V(0)); } };
struct LessEqual : Predicate { LACUNA_APPLY(V a, V b) { return select(a <= b, V(1), V(0)); } };

struct Exp : Floating<1> { LACUNA_APPLY(V x) { return exp(x); } };
struct Log : Floating<1> { LACUNA_APPLY(V x) { return log(x); } };
struct Log2 : Floating<1> { LACUNA_APPLY(V x) { return log2(x); } };
// g / x, where zero over zero is zero.
struct DivideWeight : Floating<2> { LACUNA_APPLY(V g, V x) { return g / select(g == V(0), select(x == V(0), V(1), x), x); } };
struct Expm1 : Floating<1> { LACUNA_APPLY(V x) { return expm1(x); } };
struct Log1p : Floating<1> { LACUNA_APPLY(V x) { return log1p(x); } };
struct Erf : Floating<1> { LACUNA_APPLY(V x) { return erf(x); } };
struct Floor : Floating<1> { LACUNA_APPLY(V x) { return floor(x); } };
struct Ceil : Floating<1> { LACUNA_APPLY(V x) { return -floor(-x); } };
struct Sqrt : Floating<1> { LACUNA_APPLY(V x) { return sqrt(x); } };
struct Rsqrt : Floating<1> { LACUNA_APPLY(V x) { return V(1) / sqrt(x); } };
struct SqrtBackward : Floating<2> { LACUNA_APPLY(V g, V y) { return DivideWeight::apply(g, y + y); } };
struct RsqrtBackward : Floating<2> { LACUNA_APPLY(V g, V y) { return Weigh::apply(g * V(-0.5), y * y * y); } };
struct DivisorBackward : Floating<3> { LACUNA_APPLY(V g, V a, V b) { return Weigh::apply(-g, a / b / b); } };
struct Sin : Floating<1> { LACUNA_APPLY(V x) { return sin(x); } };
struct Cos : Floating<1> { LACUNA_APPLY(V x) { return cos(x); } };
struct Tan : Floating<1> { LACUNA_APPLY(V x) { return sin(x) / cos(x); } };
struct Atan2 : Floating<2> { LACUNA_APPLY(V y, V x) { return atan2(y, x); } };
struct Asin : Floating<1> { LACUNA_APPLY(V x) { return atan2(x, sqrt((V(1) - x) * (V(1) + x))); } };
struct Acos : Floating<1> { LACUNA_APPLY(V x) { return atan2(sqrt((V(1) - x) * (V(1) + x)), x); } };

// These two start from half the argument, so that they overflow only where their result does.
struct Sinh : Floating<1> {
  LACUNA_APPLY(V x) {
    const V excess = expm1(abs(x) * V(0.5));
    const V root = excess + V(1);
    const V inverse = V(1) / root;
    return copysign(excess * (V(1) + inverse) * V(0.5) * (root + inverse), x);
  }
};
struct Cosh : Floating<1> {
  LACUNA_APPLY(V x) {
    const V root = exp(abs(x) * V(0.5));
    return root * V(0.5) * root + V(0.5) / (root * root);
  }
};

// Beyond this, 1 is lost beside a number's square even in double, and asinh and acosh are log(2x).
inline constexpr double kDwarfsOne = 0x1p28;
struct Asinh : Floating<1> {
  LACUNA_APPLY(V x) {
    const V size = abs(x);
    const auto is_large = size > V(kDwarfsOne);
    const V excess = select(is_large, size - V(1), size + x * x / (V(1) + sqrt(V(1) + x * x)));
    return copysign(log1p(excess) + select(is_large, V(std::numbers::ln2), V(0)), x);
  }
};
struct Acosh : Floating<1> {
  LACUNA_APPLY(V x) {
    const auto is_large = x > V(kDwarfsOne);
    const V excess = select(is_large, x - V(1), x - V(1) + sqrt(x - V(1)) * sqrt(x + V(1)));
    return log1p(excess) + select(is_large, V(std::numbers::ln2), V(0));
  }
};
struct Atanh : Floating<1> {
  LACUNA_APPLY(V x) { return copysign(V(0.5) * log1p(V(2) * abs(x) / (V(1) - abs(x))), x); }
};

struct Round : Floating<1> { LACUNA_APPLY(V x) { return rint(x); } };
struct Trunc : Floating<1> { LACUNA_APPLY(V x) { return copysign(floor(abs(x)), x); } };
struct Frac : Floating<1> { LACUNA_APPLY(V x) { return x - Trunc::apply(x); } };
// Rounds to a multiple of down / up, one of which is 1. A number that overflows when it is scaled has no such decimals.
struct RoundScaled : Floating<3> {
  LACUNA_APPLY(V x, V up, V down) {
    const V whole = rint(x * up / down);
    return select(abs(whole) < V(kInfinity), whole / up * down, x);
  }
};
struct WhereMasked : Floating<3> { LACUNA_APPLY(V x, V a, V b) { return select(x == V(-kInfinity), a, b); } };
struct NanToNum : Floating<3> { LACUNA_APPLY(V x, V nan, V highest) { return select(is_nan(x), nan, select(abs(x) < V(kInfinity), x, select(x < V(0), -highest, highest))); } };
// It measures from the nearer end, so that both ends are exact.
struct Lerp : Floating<3> { LACUNA_APPLY(V a, V b, V weight) { return select(abs(weight) < V(0.5), a + weight * (b - a), b - (b - a) * (V(1) - weight)); } };
// a - b, or zero for two equal infinities.
struct Lead : Floating<2> { LACUNA_APPLY(V a, V b) { return select(a == b, V(0), a - b); } };
struct LogAddExp : Floating<2> { LACUNA_APPLY(V a, V b) { return maximum(a, b) + log1p(exp(-abs(Lead::apply(a, b)))); } };
struct LogAddExpBackward : Floating<3> { LACUNA_APPLY(V g, V own, V other) { return Unmasked::apply(g / (V(1) + exp(Lead::apply(other, own))), own); } };

struct Fmod : Arithmetic<2> { LACUNA_APPLY(V a, V b) { return modulo(a, b); } };
// `if_so` where the rest of a division by `b` is not zero and has the other sign, and so a quotient that was rounded
// toward zero is above its floor.
template <class V>
LACUNA_PORTABLE V where_signs_differ(V rest, V b, V if_so, V if_not) {
  return select(b < V(0), select(rest > V(0), if_so, if_not), select(rest < V(0), if_so, if_not));
}
struct Remainder : Arithmetic<2> {
  LACUNA_APPLY(V a, V b) {
    const V rest = modulo(a, b);
    return where_signs_differ<V>(rest, b, rest + b, rest);
  }
};
struct TruncDivide : Floating<2> { LACUNA_APPLY(V a, V b) { return Trunc::apply(a / b); } };
// floor(a / b) would be wrong where the quotient rounds up to a whole number.
struct FloorDivide : Floating<2> {
  LACUNA_APPLY(V a, V b) {
    const V rest = modulo(a, b);
    const V whole = rint((a - rest) / b);
    return select(b == V(0), a / b, where_signs_differ(rest, b, whole - V(1), whole));
  }
};
struct Quotient : Integer<2> { LACUNA_APPLY(V a, V b) { return quotient(a, b); } };
struct FloorQuotient : Integer<2> {
  LACUNA_APPLY(V a, V b) {
    const V whole = quotient(a, b);
    return where_signs_differ<V>(modulo(a, b), b, whole - 1, whole);
  }
};
struct BitAnd : Integer<2> { LACUNA_APPLY(V a, V b) { return a & b; } };
struct BitOr : Integer<2> { LACUNA_APPLY(V a, V b) { return a | b; } };
struct BitXor : Integer<2> { LACUNA_APPLY(V a, V b) { return a ^ b; } };
struct ShiftLeft : Integer<2> { LACUNA_APPLY(V x, V count) { return shift_left(x, count); } };
struct ShiftRight : Integer<2> { LACUNA_APPLY(V x, V count) { return shift_right(x, count); } };
// A negative index counts from the end. One that is out of range stays as it is, for the error to name.
struct WrapIndex : Integer<2> { LACUNA_APPLY(V index, V size) { return index + (index < 0 && index >= -size) * size; } };

struct Relu : Arithmetic<1> { LACUNA_APPLY(V x) { return select(x < V(0), V(0), x); } };
struct ReluBackward : Floating<2> { LACUNA_APPLY(V g, V y) { return select(y <= V(0), V(0), g); } };

struct Tanh : Floating<1> { LACUNA_APPLY(V x) { return tanh(x); } };
struct TanhBackward : Floating<2> { LACUNA_APPLY(V g, V y) { return g * (V(1) - y * y); } };

struct Sigmoid : Floating<1> { LACUNA_APPLY(V x) { return V(1) / (V(1) + exp(-x)); } };
struct SigmoidBackward : Floating<2> { LACUNA_APPLY(V g, V y) { return g * y * (V(1) - y); } };

// The derivative of k · sigmoid(k · x), from x. With k = 2 it is that of tanh.
struct SigmoidBackwardFromInput : Floating<3> {
  LACUNA_APPLY(V g, V x, V k) {
    const V tail = exp(-abs(k * x));
    return g * (k * k * tail / ((V(1) + tail) * (V(1) + tail)));
  }
};

struct LogSigmoid : Floating<1> {
  LACUNA_APPLY(V x) { return select(x < V(0), x, V(0)) - log1p(exp(-abs(x))); }
};
struct LogSigmoidBackward : Floating<2> { LACUNA_APPLY(V g, V x) { return Unmasked::apply(g / (V(1) + exp(x)), x); } };

// The positive and the negative class have separate terms, since any formula that merges them
// suffers cancellation.
struct LogisticLoss : Floating<3> {
  LACUNA_APPLY(V x, V target, V pos_weight) {
    const V tail = log1p(exp(-abs(x)));
    return Weigh::apply(V(1) - target, Relu::apply(x) + tail) + Weigh::apply(pos_weight * target, Relu::apply(-x) + tail);
  }
};
struct LogisticSlope : Floating<3> {
  LACUNA_APPLY(V x, V target, V pos_weight) {
    const V tail = exp(-abs(x));
    const V yes = select(x < V(0), tail, V(1));
    const V no = select(x < V(0), V(1), tail);
    return Unmasked::apply(((V(1) - target) * yes - pos_weight * target * no) / (V(1) + tail), x);
  }
};

struct Divergence : Floating<2> {
  LACUNA_APPLY(V log_q, V p) { return Weigh::apply(p, log(select(p == V(0), V(1), p)) - log_q); }
};

struct LeakyRelu : Floating<2> { LACUNA_APPLY(V x, V slope) { return select(x > V(0), x, x * slope); } };
struct LeakyReluBackward : Floating<3> { LACUNA_APPLY(V g, V x, V slope) { return select(x > V(0), g, g * slope); } };
struct Elu : Floating<2> { LACUNA_APPLY(V x, V alpha) { return select(x > V(0), x, alpha * expm1(x)); } };
struct EluBackward : Floating<3> { LACUNA_APPLY(V g, V x, V alpha) { return select(x > V(0), g, g * alpha * exp(x)); } };
// Beyond this, the gates of SiLU and GELU are exactly 0 or 1. Stopping there avoids zero times infinity.
inline constexpr double kSaturated = 1e3;
struct Saturate : Floating<1> { LACUNA_APPLY(V x) { return Clamp::apply(x, V(-kSaturated), V(kSaturated)); } };

struct Silu : Floating<1> { LACUNA_APPLY(V x) { return Weigh::apply(Sigmoid::apply(x), x); } };
struct SiluBackward : Floating<2> {
  LACUNA_APPLY(V g, V x) {
    const V s = Sigmoid::apply(x);
    return g * s * (V(1) + Saturate::apply(x) * (V(1) - s));
  }
};

struct Softplus : Floating<3> {
  LACUNA_APPLY(V x, V beta, V threshold) { return select(x * beta > threshold, x, log1p(exp(x * beta)) / beta); }
};
struct SoftplusSlope : Floating<3> {
  LACUNA_APPLY(V x, V beta, V threshold) { return select(x * beta > threshold, V(1), Sigmoid::apply(x * beta)); }
};

inline constexpr double kNormalPeak = std::numbers::inv_sqrtpi / std::numbers::sqrt2;
inline constexpr double kGeluCubic = 0.044715;
struct NormalCdf : Floating<1> { LACUNA_APPLY(V x) { return V(0.5) * (V(1) + erf(x * V(1 / std::numbers::sqrt2))); } };
struct Gelu : Floating<1> { LACUNA_APPLY(V x) { return Weigh::apply(NormalCdf::apply(x), x); } };
struct GeluBackward : Floating<2> {
  LACUNA_APPLY(V g, V x) { return g * (NormalCdf::apply(x) + Saturate::apply(x) * V(kNormalPeak) * exp(V(-0.5) * x * x)); }
};

struct GeluGate : Floating<1> { LACUNA_APPLY(V x) { return Sigmoid::apply(V(4 * kNormalPeak) * x * (V(1) + V(kGeluCubic) * x * x)); } };
struct TanhGelu : Floating<1> { LACUNA_APPLY(V x) { return Weigh::apply(GeluGate::apply(x), x); } };
struct TanhGeluBackward : Floating<2> {
  LACUNA_APPLY(V g, V x) {
    x = Saturate::apply(x);
    const V s = GeluGate::apply(x);
    return g * (s + x * s * (V(1) - s) * V(4 * kNormalPeak) * (V(1) + V(3 * kGeluCubic) * x * x));
  }
};

struct SubScaled : Floating<3> { LACUNA_APPLY(V a, V b, V scale) { return a - b * scale; } };
struct Standardize : Floating<3> { LACUNA_APPLY(V x, V centre, V scale) { return (x - centre) * scale; } };
struct AbsoluteError : Floating<2> { LACUNA_APPLY(V a, V b) { return abs(a - b); } };
struct AbsoluteErrorBackward : Floating<3> { LACUNA_APPLY(V g, V a, V b) { return g * Sign::apply(a - b); } };
struct SquaredError : Floating<2> { LACUNA_APPLY(V a, V b) { return (a - b) * (a - b); } };
struct SquaredErrorBackward : Floating<3> { LACUNA_APPLY(V g, V a, V b) { return Weigh::apply(g, V(2) * (a - b)); } };
struct SquaredDeviation : Floating<3> { LACUNA_APPLY(V x, V pivot, V offset) { return SquaredError::apply(x - pivot, offset); } };
struct HuberSlope : Floating<3> { LACUNA_APPLY(V a, V b, V delta) { return Clamp::apply(a - b, -delta, delta); } };
struct Huber : Floating<3> {
  LACUNA_APPLY(V a, V b, V delta) {
    const V slope = HuberSlope::apply(a, b, delta);
    return slope * (a - b - slope * V(0.5));
  }
};

// `total` is the sum of g·y for softmax, and of g for its logarithm.
struct SoftmaxBackward : Floating<3> { LACUNA_APPLY(V g, V y, V total) { return Weigh::apply(y, g - total); } };
struct LogSoftmaxBackward : Floating<3> { LACUNA_APPLY(V g, V y, V total) { return Unmasked::apply(g - exp(y) * total, y); } };

// From uniform numbers u and v in [0, 1), or r in [0, 2^63), to other distributions.
struct BoxMuller : Floating<2> {
  LACUNA_APPLY(V u, V v) { return sqrt(V(-2) * log(V(1) - u)) * cos(V(2 * std::numbers::pi) * v); }
};
struct DropoutScale : Floating<3> { LACUNA_APPLY(V u, V p, V scale) { return select(u < p, V(0), scale); } };
struct Drop : Floating<2> { LACUNA_APPLY(V x, V scale) { return select(x == V(-kInfinity), x, x * scale); } };
struct RoundDown : Floating<2> { LACUNA_APPLY(V u, V steps) { return floor(u * steps) / steps; } };
struct IntoRange : Integer<3> { LACUNA_APPLY(V r, V low, V count) { return low + r % count; } };

#undef LACUNA_APPLY
// clang-format on

using Elementwise =
    TypeList<Copy, Neg, Abs, Square, SquareBackward, Sign, Add, Sub, Mul, Div, Pow, AddScaled,
             Maximum, Minimum, Where, Equal, NotEqual, Less, LessEqual, Exp, Log, Sqrt, Rsqrt, Sin,
             Cos, Relu, ReluBackward, Tanh, TanhBackward, Sigmoid, SigmoidBackward, LogSigmoid,
             LogSigmoidBackward, SoftmaxBackward, LogSoftmaxBackward, BoxMuller, DropoutScale,
             RoundDown, IntoRange, Clamp, WhereLess, Expm1, Log1p, Erf, Floor, Ceil, LeakyRelu,
             LeakyReluBackward, Elu, EluBackward, Silu, SiluBackward, Softplus, SoftplusSlope, Gelu,
             GeluBackward, SquaredError, SquaredErrorBackward, HuberSlope, Huber, TanhGelu,
             TanhGeluBackward, SubScaled, Standardize, AbsoluteError, AbsoluteErrorBackward,
             AbsBackward, SqrtBackward, RsqrtBackward, DivisorBackward, Weigh, CancelsInfinity,
             Unmasked, ShareUnmasked, FiniteOrZero, DivideWeight, AbsMul, SigmoidBackwardFromInput,
             LogisticLoss, LogisticSlope, SquaredDeviation, Drop, Divergence, ShareSlope, Log2, Tan,
             Atan2, Asin, Acos, Sinh, Cosh, Asinh, Acosh, Atanh, Round, Trunc, NanToNum, Lerp,
             LogAddExp, LogAddExpBackward, Fmod, Remainder, TruncDivide, FloorDivide, Quotient,
             FloorQuotient, BitAnd, BitOr, BitXor, ShiftLeft, ShiftRight, WrapIndex, Cube, Frac,
             RoundScaled, WhereMasked>;

/// Whether a functor is ever asked to compute in T.
template <class F, class T>
inline constexpr bool kComputesIn =
    F::kKind != (std::integral<T> ? Kind::kFloating : Kind::kInteger);

/// Applies F to `operand(0)`, `operand(1)`, ..., as many as it takes.
template <class F, class Operand>
LACUNA_PORTABLE auto apply_to(const Operand& operand) {
  if constexpr (F::kArity == 1) {
    return F::apply(operand(0));
  } else if constexpr (F::kArity == 2) {
    return F::apply(operand(0), operand(1));
  } else {
    return F::apply(operand(0), operand(1), operand(2));
  }
}

}  // namespace lacuna::fn
