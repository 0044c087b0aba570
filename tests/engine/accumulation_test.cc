#include <array>
#include <set>

#include "lacuna/engine/input_buffer.h"
#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

using autograd::AutogradContext;
using autograd::variable_list;

// The kinds of gradient that can arrive for a 4×2 variable.
enum class Kind : uint8_t {
  kUndefined,
  kFresh,      // dense, and no one else's
  kHeld,       // dense, and the user has a handle to it
  kBroadcast,  // dense, with a stride of zero
  kBorrowed,   // dense, in the user's memory
  kRows,       // sparse rows that no one else has
  kHeldRows,   // sparse rows on the same pattern, which the user holds
  kOtherRows,  // sparse rows on a pattern that overlaps that one
  kNoRows,     // an empty pattern
};
constexpr int kKinds = 9;

// Makes gradients, and remembers their sum and what the user can still see of them.
class Source {
 public:
  Tensor make(Kind kind) {
    Tensor grad = draw(kind);
    if (!grad.defined()) return {};
    const Numbers terms = numbers(grad);
    for (size_t i = 0; i < terms.size(); ++i) sum_[i] += terms[i];
    has_dense_ |= !grad.is_sparse();
    has_any_ = true;
    return grad;
  }

  void expect_sum(const Tensor& total) const {
    ASSERT_EQ(total.defined(), has_any_);
    if (!has_any_) return;
    EXPECT_EQ(numbers(total), sum_);
    EXPECT_EQ(total.is_sparse(), !has_dense_);
  }

  void expect_unchanged() const {
    for (const auto& [tensor, before] : visible_) EXPECT_EQ(numbers(tensor), before);
  }

 private:
  Tensor draw(Kind kind) {
    const auto fresh = [](IntArrayRef sizes) { return randint(1, 99, sizes, kDouble); };
    switch (kind) {
      case Kind::kUndefined:
        return {};
      case Kind::kFresh:
        return fresh({4, 2});
      case Kind::kHeld:
        return keep(fresh({4, 2}));
      case Kind::kBroadcast:
        return fresh(2).expand({4, 2});
      case Kind::kBorrowed: {
        const Tensor memory = keep(fresh({4, 2}));
        return from_blob(memory.data_ptr(), {4, 2}, memory.options());
      }
      case Kind::kRows:
        return pattern_.with_values(fresh({2, 2}));
      case Kind::kHeldRows:
        return keep(pattern_.with_values(fresh({2, 2})));
      case Kind::kOtherRows:
        return sparse_coo_tensor(tensor({{2, 3}}), fresh({2, 2}), {4, 2});
      case Kind::kNoRows:
        return zeros({4, 2}, kDouble).to_sparse(1);
    }
    return {};
  }

  Tensor keep(const Tensor& x) { return visible_.emplace_back(x, numbers(x)).first; }

  Tensor pattern_ = sparse_coo_tensor(tensor({{0, 2}}), ones({2, 2}), {4, 2});
  std::vector<std::pair<Tensor, Numbers>> visible_;
  Numbers sum_ = Numbers(8);
  bool has_dense_ = false;
  bool has_any_ = false;
};

// Its backward sends a gradient of the given kind.
struct Send : autograd::Function<Send> {
  static Tensor forward(AutogradContext* ctx, const Tensor& x, Kind kind) {
    ctx->saved_data["kind"] = static_cast<int>(kind);
    return x.new_zeros({});
  }
  static variable_list backward(AutogradContext* ctx, const variable_list& /*grads*/) {
    return {source->make(static_cast<Kind>(ctx->saved_data["kind"].toInt())), {}};
  }
  static inline Source* source = nullptr;
};

// Calls `check` with every sequence of two, three and four kinds, with create_graph off and on.
void for_every_order(void (*check)(const std::vector<Kind>&, Source&, bool create_graph)) {
  for (int length = 2, count = kKinds * kKinds; length <= 4; ++length, count *= kKinds) {
    for (int code = 0; code < count && !testing::Test::HasFailure(); ++code) {
      std::vector<Kind> order;
      for (int rest = code; std::ssize(order) < length; rest /= kKinds) {
        order.push_back(static_cast<Kind>(rest % kKinds));
      }
      for (const bool create_graph : {false, true}) {
        Source source;
        Send::source = &source;
        check(order, source, create_graph);
        source.expect_unchanged();
        EXPECT_FALSE(testing::Test::HasFailure()) << testing::PrintToString(order) << create_graph;
      }
    }
  }
}

// Writing to one gradient shows whether it shares memory with anything else.
void overwrite(const Tensor& grad) {
  if (grad.defined()) grad.detach().zero_();
}

TEST(Accumulation, EveryOrderInOnePassGivesTheDenseSum) {
  for_every_order([](const std::vector<Kind>& order, Source& source, bool create_graph) {
    const Tensor a = zeros({4, 2}, dtype(kDouble).requires_grad(true));
    const Tensor b = zeros_like(a, requires_grad());
    const Tensor both = a + b;
    variable_list outputs;
    for (const Kind kind : order) outputs.push_back(Send::apply(both, kind));

    autograd::backward(outputs, {}, false, create_graph);

    source.expect_sum(a.grad());
    overwrite(a.grad());
    source.expect_sum(b.grad());
    overwrite(b.grad());
  });
}

TEST(Accumulation, EveryOrderOfPassesGivesTheDenseSum) {
  for_every_order([](const std::vector<Kind>& order, Source& source, bool create_graph) {
    const Tensor x = zeros({4, 2}, dtype(kDouble).requires_grad(true));
    for (const Kind kind : order) Send::apply(x, kind).backward({}, false, create_graph);
    source.expect_sum(x.grad());
    overwrite(x.grad());
  });
}

TEST(Accumulation, EveryOrderCanBeDifferentiated) {
  const Tensor ids = tensor({2, 0, 2});
  const std::array<std::function<Tensor(const Tensor&)>, 4> uses = {
      [](const Tensor& x) { return x.pow(3).sum(); },
      [](const Tensor& x) { return x.sum().square(); },
      [&](const Tensor& x) { return embedding(x, ids).sin().sum(); },
      [&](const Tensor& x) { return embedding(x, ids[1]).exp().sum(); }};
  for (int code = 0; code < 64; ++code) {
    const auto f = [&](const variable_list& x) {
      const Tensor first = uses.at(code % 4)(x[0]);
      const Tensor second = uses.at(code / 4 % 4)(x[0]);
      return first + second + uses.at(code / 16)(x[0]);
    };
    const auto result =
        autograd::gradgradcheck(f, {randn({3, 1}, dtype(kDouble).requires_grad(true))});
    ASSERT_TRUE(result) << code << ": " << result;
  }
}

TEST(Accumulation, AVariableAddedToItselfLeavesTheGivenGradientAlone) {
  for (const bool create_graph : {false, true}) {
    for (const Layout layout : {kStrided, kSparse, kSparseCsr, kSparseCsc}) {
      const Tensor x = leaf({{1, 0}, {2, 3}}, layout);
      const Tensor dy = x.detach() * 10;
      (x + x).backward(dy, false, create_graph);
      (x + x).backward(dy, false, create_graph);
      EXPECT_TRUE(holds(x.grad(), {{40, 0}, {80, 120}}));
      EXPECT_EQ(x.grad().layout(), layout);
      EXPECT_TRUE(holds(dy, {{10, 0}, {20, 30}}));
    }
  }
}

TEST(Accumulation, TwoLeavesAndTheGivenGradientAreThreeBuffers) {
  const Tensor a = leaf({1, 2});
  const Tensor b = leaf({3, 4});
  const Tensor dy = ones_like(a);
  (a + b).backward(dy);
  const variable_list returned = autograd::grad({a + b}, {a, b, a}, {dy});
  std::set<void*> buffers = {a.grad().data_ptr(), b.grad().data_ptr(), dy.data_ptr()};
  for (const Tensor& grad : returned) buffers.insert(grad.data_ptr());
  EXPECT_EQ(buffers.size(), 6);
}

TEST(Accumulation, AGradientThatTheUserTookKeepsItsValue) {
  const Tensor x = leaf({1});
  (x * 2).backward();
  const Tensor taken = x.grad();
  (x * 3).backward();
  EXPECT_TRUE(holds(taken, {2}));
  EXPECT_TRUE(holds(x.grad(), {5}));
}

TEST(InputBuffer, TheDenseGradientIsTheAccumulatorWhicheverComesFirst) {
  const NoGradGuard no_grad;
  for (const bool dense_first : {true, false}) {
    Tensor dense = ones({3, 1});
    const void* memory = dense.data_ptr();
    const Tensor rows = tensor({{0.0}, {5.0}, {0.0}}).to_sparse(1);
    engine::InputBuffer buffer;
    if (!dense_first) buffer.add(rows);
    buffer.add(std::move(dense));
    if (dense_first) buffer.add(rows);
    const Tensor total = buffer.take();
    EXPECT_EQ(total.data_ptr(), memory);
    EXPECT_TRUE(holds(total, {{1}, {6}, {1}}));
  }
}

}  // namespace
}  // namespace lacuna
