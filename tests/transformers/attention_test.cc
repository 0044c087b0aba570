#include <array>
#include <cmath>
#include <ranges>
#include <vector>

#include <gtest/gtest.h>

#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

// Attention in elementwise operations and sums. `bias` is −∞ where a key is hidden.
Tensor plain_attention(const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& bias) {
  const Tensor scores =
      (q.unsqueeze(-2) * k.unsqueeze(-3)).sum(-1) / std::sqrt(static_cast<double>(q.size(-1)));
  return ((scores + bias).softmax(-1).unsqueeze(-1) * v.unsqueeze(-3)).sum(-2);
}

Tensor hiding(const Tensor& is_seen) { return where(is_seen, zeros({}, kDouble), -HUGE_VAL); }
Tensor trained(IntArrayRef sizes) { return randn(sizes, kDouble).requires_grad_(); }

void expect_same_slopes(const Tensor& actual, const Tensor& expected,
                        const std::vector<Tensor>& leaves) {
  ASSERT_TRUE(near(actual, expected, 1e-11));
  const Tensor g = randn(actual.sizes(), kDouble);
  for (const auto& [ours, wanted] : std::views::zip(autograd::grad({actual}, leaves, {g}, true),
                                                    autograd::grad({expected}, leaves, {g}, true)))
    EXPECT_TRUE(near(ours, wanted, 1e-11));
}

TEST(Attention, TakesAMaskOfAnyKindAndShape) {
  const Tensor q = trained({2, 5, 3, 4});
  const Tensor k = trained({3, 6, 4});
  const Tensor v = trained({2, 1, 6, 2});
  const Tensor by_head = q.transpose(1, 2);
  for (const Dims& sizes :
       {Dims{5, 6}, Dims{6}, Dims{1, 1, 5, 6}, Dims{2, 1, 1, 6}, Dims{2, 3, 5, 6}}) {
    const Tensor is_seen = rand(sizes) < 0.5;
    const Tensor added = trained(sizes);
    for (const bool is_causal : {false, true}) {
      const Tensor hidden = hiding(is_causal ? is_seen & ones({5, 6}, kBool).tril() : is_seen);
      const auto expect = [&](const Tensor& mask, const Tensor& bias,
                              const std::vector<Tensor>& leaves) {
        SCOPED_TRACE(testing::Message()
                     << mask.sizes() << mask.layout() << mask.dtype() << is_causal);
        expect_same_slopes(
            scaled_dot_product_attention(by_head, k, v, mask, {.is_causal = is_causal}),
            plain_attention(by_head, k, v, bias), leaves);
      };
      expect(is_seen, hidden, {q, k, v});
      expect(added + hiding(is_seen), added + hidden, {q, k, v, added});
      for (const Layout layout : kSparseLayouts) {
        if (layout != kSparse && sizes.size() != 2) continue;
        expect(in_layout(is_seen, layout), hidden, {q, k, v});
        expect(is_seen.sparse_mask(in_layout(ones(sizes), layout)), hidden, {q, k, v});
        expect(added.sparse_mask(in_layout(is_seen, layout)), added + hidden, {q, k, v, added});
      }
    }
  }
}

TEST(Attention, IsCausalAtAnyLength) {
  for (const auto& [queries, keys] : {std::array<int64_t, 2>{0, 3}, {3, 0}, {130, 70}, {70, 90}}) {
    const Tensor q = trained({2, queries, 3});
    const Tensor k = trained({keys, 3});
    const Tensor v = trained({2, keys, 2});
    const Tensor added = trained(keys);
    const Tensor later = hiding(ones({queries, keys}, kBool).tril());
    expect_same_slopes(scaled_dot_product_attention(q, k, v, {}, {.is_causal = true}),
                       plain_attention(q, k, v, later), {q, k, v});
    expect_same_slopes(scaled_dot_product_attention(q, k, v, added, {.is_causal = true}),
                       plain_attention(q, k, v, later + added), {q, k, v, added});
  }
}

TEST(Attention, HandlesLongEmptyAndWideRows) {
  for (const auto& [queries, keys, width] :
       {std::array<int64_t, 3>{5, 1300, 3}, {1300, 5, 9}, {7, 9, 150}}) {
    const Tensor q = trained({queries, width});
    const Tensor k = trained({keys, width});
    const Tensor v = trained({keys, width + 1});
    const Tensor is_seen = (rand({queries, keys}) < 0.9)
                               .index_put_({1}, false)
                               .index_put_({indexing::Slice(), 2}, false);
    // The first chunks of a long row are all masked, and the scores are far from zero.
    const Tensor added = (randn({queries, keys}, kDouble) - 800)
                             .index_put_({0, indexing::Slice(0, keys / 2)}, -HUGE_VAL);
    expect_same_slopes(
        scaled_dot_product_attention(q, k, v, added.sparse_mask(is_seen.to_sparse_csr())),
        plain_attention(q, k, v, added + hiding(is_seen)), {q, k, v});
  }
}

TEST(Attention, IsAccurateInFloatAndHalfTypes) {
  const Tensor mask = (rand({40, 40}) < 0.4).to_sparse_csr();
  for (const int64_t width : {8, 32, 64, 88}) {
    const Tensor x = randn({2, 40, width}).to(kBFloat16).to(kDouble).requires_grad_();
    const Tensor expected = plain_attention(x, x, x, hiding(mask.to_dense()));
    const Tensor slope = autograd::grad({expected.sum()}, {x})[0];
    for (const auto& [dtype, tolerance] : {std::pair{kFloat, 2e-5}, {kBFloat16, 2e-2}}) {
      const Tensor y = x.detach().to(dtype).requires_grad_();
      const Tensor actual = scaled_dot_product_attention(y, y, y, mask);
      EXPECT_EQ(actual.dtype(), dtype);
      EXPECT_TRUE(near(actual, expected, tolerance));
      EXPECT_TRUE(near(autograd::grad({actual.sum()}, {y})[0], slope, tolerance));
    }
  }
}

TEST(Attention, DropsWeightsAndDifferentiatesThatTwice) {
  const Tensor mask = (rand({4, 5}) < 0.7).to_sparse_csc();
  const auto attend = [&](const std::vector<Tensor>& x) {
    manual_seed(3);
    return scaled_dot_product_attention(x[0], x[1], x[2], mask.with_values(x[3]),
                                        {.dropout_p = 0.3});
  };
  const std::vector inputs = {trained({2, 4, 2}), trained({5, 2}), trained({2, 5, 1}),
                              trained(mask.nnz())};
  EXPECT_TRUE(autograd::gradcheck(attend, inputs));
  EXPECT_TRUE(autograd::gradgradcheck(attend, inputs));

  const Tensor weights = scaled_dot_product_attention(
      zeros({60, 1}), zeros({8, 1}), eye(8), ones({60, 8}, kBool).to_sparse(), {.dropout_p = 0.5});
  EXPECT_TRUE(((weights == 0) | (weights == 0.25)).all().item<bool>());
  EXPECT_NEAR(weights.mean().item<double>(), 0.125, 0.03);
}

TEST(Attention, SharesKeysAmongGroupsOfHeads) {
  const Tensor q = trained({4, 3, 2});
  const Tensor k = trained({2, 5, 2});
  const Tensor each = k.index_select(0, tensor({0, 0, 1, 1}));
  expect_same_slopes(scaled_dot_product_attention(q, k, k, {}, {.enable_gqa = true}),
                     plain_attention(q, each, each, zeros({}, kDouble)), {q, k});
  EXPECT_ERROR(scaled_dot_product_attention(k, q, q, {}, {.enable_gqa = true}),
               "4 heads cannot serve 2");
}

TEST(Attention, CostsTheEntriesOfASparseMask) {
  if (!default_device().is_cpu()) GTEST_SKIP() << "too slow to simulate";
  const Tensor x = randn({1'000'000, 2}).requires_grad_();
  const Tensor y = scaled_dot_product_attention(x, x, x, sparse_eye(x.size(0), kBool));
  EXPECT_TRUE(equal(y, x));
  EXPECT_TRUE(allclose(autograd::grad({y.sum()}, {x})[0], ones_like(x), 0, 1e-4));
}

TEST(Attention, NamesWhatDoesNotFit) {
  const Tensor x = ones({3, 4});
  EXPECT_ERROR(scaled_dot_product_attention(x, x.t(), x), "[3, 4], [4, 3] and [3, 4]");
  EXPECT_ERROR(scaled_dot_product_attention(x, x, x, x),
               "a mask of shape [3, 4] does not broadcast to [3, 3]");
  EXPECT_ERROR(scaled_dot_product_attention(x, x, x, eye(3, kLong)), "Bool or floating-point");
  EXPECT_ERROR(scaled_dot_product_attention(x, x, x, {}, {.dropout_p = -1}), "dropout_p");
  EXPECT_ERROR(nn::MultiheadAttention(6, 4), "cannot be split among 4 heads");
  EXPECT_ERROR(nn::MultiheadAttention(4, 2)(x, x, x, {.key_padding_mask = x}),
               "key_padding_mask must be Bool of shape [3]");
}

TEST(MultiheadAttention, AttendsWithEachHeadsPartOfTheProjections) {
  nn::MultiheadAttention layer(6, 2);
  layer.to(kDouble);
  for (const Tensor& parameter : layer.parameters()) parameter.detach().normal_();
  const Tensor x = trained({4, 3, 6});  // length first
  const Tensor is_seen = rand({4, 4}) < 0.8;
  const Tensor is_padding = rand({3, 4}) < 0.3;
  for (const Tensor& other : {x, trained({4, 3, 6})}) {
    const auto projected = [&](const Tensor& y, int64_t first) {
      return linear(y.transpose(0, 1), layer.in_proj_weight.narrow(0, first, 3),
                    layer.in_proj_bias.narrow(0, first, 3));
    };
    const auto head = [&](int64_t first) {
      return plain_attention(projected(x, first), projected(other, 6 + first),
                             projected(other, 12 + first),
                             hiding(is_seen & ~is_padding.unsqueeze(1)));
    };
    const Tensor expected = layer.out_proj->forward(cat({head(0), head(3)}, 2)).transpose(0, 1);
    std::vector leaves = layer.parameters();
    leaves.push_back(x);
    for (const Tensor& mask : {is_seen, is_seen.to_sparse_csr()})
      expect_same_slopes(layer(x, other, other, {.mask = mask, .key_padding_mask = is_padding}),
                         expected, leaves);
  }
  const Tensor length_first = layer(x);
  EXPECT_TRUE(near(layer(x.select(1, 0)), length_first.select(1, 0)));
  layer.options.batch_first = true;
  EXPECT_TRUE(near(layer(x.transpose(0, 1)), length_first.transpose(0, 1)));
}

TEST(RMSNorm, KeepsHugeAndTinyRowsInRange) {
  const nn::RMSNorm layer(2, {.eps = 0});
  EXPECT_TRUE(
      holds(layer(tensor({{1e30F, -7e30F}, {1e-30F, 7e-30F}})), {{0.2, -1.4}, {0.2, 1.4}}, 1e-6));
  EXPECT_TRUE(holds(rms_norm(zeros(2), 2), {0, 0}));
}

TEST(ModuleList, RegistersItsModulesByPosition) {
  nn::ModuleList list;
  list.push_back(nn::Dropout());
  const nn::Linear& last = list.emplace_back<nn::Linear>(2, 3);
  list.eval();
  EXPECT_EQ(list.named_parameters()[0].first, "1.weight");
  EXPECT_EQ(&list[1], &last);
  const Tensor x = randn(2);
  Tensor y = x;
  for (const auto& layer : list) y = layer->forward(y);
  EXPECT_TRUE(near(y, last(x)));
  EXPECT_ERROR(list[2], "no module 2 among 2");
}

}  // namespace
}  // namespace lacuna
