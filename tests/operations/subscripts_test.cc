#include <ranges>
#include <vector>

#include <gtest/gtest.h>

#include "lacuna/testing.h"
#include "tests/operations/random_expressions.h"
#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

using indexing::Ellipsis, indexing::None, indexing::Slice;

Tensor counting(IntArrayRef sizes) { return arange(product(sizes), kDouble).view(sizes); }

TEST(Subscripts, SelectAsInNumPy) {
  const Tensor x = counting({2, 3, 4});
  const Tensor pair = tensor({1, 0});
  EXPECT_TRUE(holds(x.index({1, Slice(None, None, 2), -1}), {15, 23}));
  EXPECT_TRUE(holds(x.index({"...", None, 1}), {{{1}, {5}, {9}}, {{13}, {17}, {21}}}));
  EXPECT_TRUE(holds(x.index({Slice(), pair, pair}), {{5, 0}, {17, 12}}));
  EXPECT_TRUE(holds(x.index({pair, Slice(), pair}), {{13, 17, 21}, {0, 4, 8}}));
  EXPECT_TRUE(holds(x.index({x > 21}), {22, 23}));
  EXPECT_TRUE(holds(x.index({(x > 21).to_sparse()}), {22, 23}));
  EXPECT_EQ(x.index({false, 0}).sizes(), IntArrayRef({0, 3, 4}));
}

// ./dev parity compares what these expressions select with libtorch. Here that is the reference for
// writes, gradients, views and sparse tensors.
TEST(Subscripts, OfAnyKindReadAndWriteTheSameElementsOfAnyTensor) {
  for (int seed = 0; seed < (default_device().is_cpu() ? 400 : 60); ++seed) {
    SCOPED_TRACE(seed);
    table::Dice dice(seed);
    const auto [sizes, subscripts] = table::RandomSubscripts(dice);
    const Tensor places = counting(sizes).index(subscripts);
    const Tensor x = dice.numbers(sizes, -1, 1).to(kDouble);
    const Tensor values = dice.numbers(places.sizes().vec(), 1, 9).to(kDouble);
    const Numbers before = numbers(x);
    Numbers read;
    Numbers replaced = before;
    Numbers summed = before;
    for (const auto [place, value] : std::views::zip(numbers(places), numbers(values))) {
      const auto at = static_cast<size_t>(place);
      read.push_back(before[at]);
      replaced[at] = value;
      summed[at] += value;
    }

    for (const Tensor& form :
         {x, scattered(x), x.transpose(0, -1).clone().transpose(0, -1), x.to_sparse(),
          x.to_sparse(1), x.dim() > 1 ? x.to_sparse_csc() : x}) {
      ASSERT_EQ(form.index(subscripts).sizes(), places.sizes());
      ASSERT_EQ(numbers(form.index(subscripts)), read);
      ASSERT_EQ(numbers(form.index_put(subscripts, values)), replaced);
      ASSERT_EQ(numbers(form.index_put(subscripts, values, true)), summed);
      ASSERT_TRUE(equal(form.index_put(subscripts, 0), x.index_put(subscripts, 0)));
    }
    ASSERT_EQ(numbers(scattered(x).index_put_(subscripts, values)), replaced);
    ASSERT_EQ(numbers(scattered(x).index_put_(subscripts, values, true)), summed);
    if (seed >= 40) continue;
    const auto moved = [&](const std::vector<Tensor>& in) {
      return in[0].index_put(subscripts, in[1]).index(subscripts) * in[0].index(subscripts);
    };
    EXPECT_THAT(moved, PassesGradcheck({scattered(x).requires_grad_(), values.requires_grad_()}));
  }
}

TEST(Subscripts, WithoutTensorsGiveAViewAndWithThemACopy) {
  const Tensor x = zeros({2, 2});
  x.index({1, Slice()}) = 5;
  x.index({tensor({0})}).fill_(9);
  EXPECT_TRUE(holds(x, {{0, 0}, {5, 5}}));
  EXPECT_ERROR(x.index({tensor({0})}) = 1, "would be lost");
}

TEST(Subscripts, ReadTheirValuesAndIndicesBeforeTheyWrite) {
  const Tensor x = arange(4);
  x.index_put_({Slice(1)}, x.index({Slice(None, -1)}));
  EXPECT_TRUE(holds(x, {0, 0, 1, 2}));
  x.index_put_({x}, x + 1, true);
  EXPECT_TRUE(holds(x, {2, 2, 4, 2}));

  const Tensor w = ones(3).requires_grad_();
  const Tensor ids = tensor({0, 0});
  const Tensor y = w.index({ids}).sum();
  ids.fill_(2);
  y.backward();
  EXPECT_TRUE(holds(w.grad(), {2, 0, 0}));
}

TEST(Subscripts, KeepTheLastOfManyWritesToARow) {
  const Tensor ids = arange(100'000) % 3;
  EXPECT_TRUE(holds(zeros(3, kLong).index_put_({ids}, arange(100'000)), {99'999, 99'997, 99'998}));
}

TEST(Subscripts, ThatAreBadAreRefusedAndChangeNothing) {
  const Tensor x = zeros({2, 3});
  EXPECT_ERROR(x.index({0, 0, 0}), "for 3 dimensions");
  EXPECT_ERROR(x.index({Ellipsis, Ellipsis}), "only one Ellipsis");
  EXPECT_ERROR(x.index({0, -4}), "index -4 is out of range");
  EXPECT_ERROR(x.index({Slice(0, 1, 0)}), "step must be positive");
  EXPECT_ERROR(x.index({ones(2)}), "Long, Int or Bool");
  EXPECT_ERROR(x.index({ones(3, kBool)}), "a mask of shape [3]");
  EXPECT_ERROR(x.index({tensor({0, 1}), tensor({0, 1, 2})}), "broadcast");
  EXPECT_ERROR(x.index({".."}), "only text");
  EXPECT_ERROR(x.index_put_({0}, ones(2)), "do not broadcast");
  EXPECT_ERROR(x.index_put_({tensor({0, -3})}, 1), "-3");
  EXPECT_ERROR(x.index_put_({tensor({0, 2})}, 1, true), "2");
  EXPECT_ERROR(x.scatter_(1, tensor({{0}, {3}}), 1), "3");
  EXPECT_ERROR(x.to(kChar).index_put_({0}, 300), "does not fit");
  EXPECT_ERROR(x.to(kLong).index_put_({0}, ones(3)), "cannot be written");
  EXPECT_FALSE(x.any().item<bool>());
}

TEST(IndexedWrites, FollowTheRulesOfInPlaceOperations) {
  const Tensor w = ones({3, 2}).requires_grad_();
  const Tensor rows = tensor({2, 0});
  EXPECT_ERROR(w.index_fill_(0, rows, 0), "a leaf that requires a gradient");
  const Tensor y = w.square().sum();
  {
    const NoGradGuard no_grad;
    w.index_copy_(0, rows, tensor({{2.0, 3.0}, {4.0, 5.0}}))
        .index_add_(1, tensor({1, 1}), ones({3, 2}));
    w.scatter_reduce_(0, tensor({{1, 1}}), tensor({{9.0, 0.0}}), "amax")
        .masked_fill_(w == 7, 0)
        .clamp_(0, 8);
  }
  EXPECT_TRUE(holds(w, {{4, 0}, {8, 3}, {2, 5}}));
  EXPECT_THROW(y.backward(), Error);
}

TEST(IndexedWrites, ReachATableWhoseUpdatesAreDeferred) {
  const auto trained = [](bool is_deferred) {
    const Tensor table = ones({500, 4}).requires_grad_();
    if (!is_deferred) table.data_ptr();
    optim::AdamW optimizer({table}, {.lr = 0.1});
    for (int64_t step = 0; step < 6; ++step) {
      optimizer.zero_grad();
      embedding(table, tensor({step})).sum().backward();
      optimizer.step();
      const NoGradGuard no_grad;
      table.index_add_(0, tensor({0, 9}), table.index({tensor({1, 7})}))
          .index_fill_(0, tensor({step + 2}), 3);
    }
    return table;
  };
  EXPECT_TRUE(near(trained(true), trained(false), 1e-5));
}

}  // namespace
}  // namespace lacuna
