#include <algorithm>
#include <cctype>
#include <map>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include "tests/operations/random_expressions.h"
#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

// Loops over every value of every letter. It reads an explicit equation without "...".
Numbers sum_of_products(const std::string& equation, const std::vector<Tensor>& operands) {
  std::vector<std::string> terms(1);
  for (const char next : equation) {
    if (next == ',' || next == '>') terms.emplace_back();
    if (std::isalpha(next)) terms.back() += next;
  }
  std::map<char, int64_t> sizes;
  std::vector<Numbers> elements;
  for (const auto& [term, operand] : std::views::zip(terms, operands)) {
    for (const auto [letter, size] : std::views::zip(term, operand.sizes()))
      sizes[letter] = std::max(sizes[letter], size);
    elements.push_back(numbers(operand));
  }
  Dims result;
  for (const char letter : terms.back()) result.push_back(sizes[letter]);
  int64_t turns = 1;
  for (const int64_t size : sizes | std::views::values) turns *= size;

  Numbers sums(product(result));
  for (int64_t turn = 0; turn < turns; ++turn) {
    std::map<char, int64_t> at;
    for (int64_t rest = turn; const auto [letter, size] : sizes)
      at[letter] = std::exchange(rest, rest / size) % size;
    const auto position = [&](const std::string& term, IntArrayRef shape) {
      int64_t flat = 0;
      for (const auto [letter, size] : std::views::zip(term, shape))
        flat = flat * size + at[letter] % size;
      return flat;
    };
    double term = 1;
    for (size_t i = 0; i < operands.size(); ++i)
      term *= elements[i][position(terms[i], operands[i].sizes())];
    sums[position(terms.back(), result)] += term;
  }
  return sums;
}

TEST(Einsum, MatchesPlainLoopsForAnyMixOfDenseAndSparse) {
  for (int seed = 0; seed < (default_device().is_cpu() ? 1500 : 150); ++seed) {
    table::Dice dice(seed);
    const table::RandomEquation equation(dice, /*has_ellipses=*/seed % 3 == 0);
    SCOPED_TRACE(equation.text + ", seed " + std::to_string(seed));
    std::vector<Tensor> dense;
    std::vector<Tensor> mixed;
    for (const table::Shape& shape : equation.shapes) {
      const Tensor x = dice.numbers(shape, -1, 2).to(kDouble);
      const int64_t sparse_dim = dice.between(0, x.dim());
      const Tensor form = sparse_dim == 0 ? x.clone() : x.to_sparse(sparse_dim);
      mixed.push_back((sparse_dim == 2 ? in_layout(form, kSparseLayouts.at(dice.below(3))) : form)
                          .requires_grad_());
      dense.push_back(x.requires_grad_());
    }
    const Tensor expected = einsum(equation.text, dense);
    const Tensor actual = einsum(equation.text, mixed);

    if (seed % 3 != 0 && equation.text.contains('>')) {
      ASSERT_EQ(numbers(expected), sum_of_products(equation.text, dense));
    }
    ASSERT_TRUE(near(actual, expected, 0));
    const Tensor weights = dice.numbers(expected.sizes().vec(), 1, 5);
    (expected * weights).sum().backward();
    (actual * weights).sum().backward();
    for (const auto& [ours, twin] : std::views::zip(mixed, dense))
      ASSERT_TRUE(
          near(ours.grad(), ours.is_sparse() ? twin.grad().sparse_mask(ours) : twin.grad(), 0));
  }
}

TEST(Einsum, HasASparseResultWhereItsEquationSaysSo) {
  const Tensor s = sparse_eye(3).to_sparse_csr();
  const Tensor x = ones({3, 3});
  EXPECT_EQ(einsum("ij,ik,jk->ij", {s, x, x}).layout(), kSparseCsr);
  EXPECT_TRUE(einsum("ij,jk->ijk", {s, x}).is_sparse());
  EXPECT_TRUE(einsum("ij,jk", {s, s}).is_sparse());
  EXPECT_FALSE(einsum("ij,jk", {s, x}).is_sparse());
  EXPECT_FALSE(einsum("ij->i", {s}).is_sparse());
}

TEST(Einsum, IsExactForIntegersAndTakesEmptyOperands) {
  const Tensor big = tensor({(int64_t{1} << 60) + 1, int64_t{2}});
  EXPECT_EQ(einsum("i,i", {big, tensor({3, 1})}).item<int64_t>(), (int64_t{3} << 60) + 5);
  EXPECT_TRUE(holds(einsum("ij,jk", {ones({1, 0}), ones({0, 2})}), {{0, 0}}));
  EXPECT_TRUE(holds(einsum("ij,jk", {ones({1, 0}).to_sparse(), ones({0, 2})}), {{0, 0}}));
}

TEST(Einsum, RefusesAnEquationThatDoesNotFit) {
  const Tensor x = ones({2, 3});
  EXPECT_ERROR(einsum("ij,jk", {x}), "is for 2 operands");
  EXPECT_ERROR(einsum("", {}), "there are 0");
  EXPECT_ERROR(einsum("ijk", {x}), "does not fit an operand of shape [2, 3]");
  EXPECT_ERROR(einsum("ij,jk", {x, x}), "must have size 3");
  EXPECT_ERROR(einsum("ii", {x}), "must have size 2");
  EXPECT_ERROR(einsum("ij->ii", {x}), "letter i is repeated");
  EXPECT_ERROR(einsum("ij->k", {x}), "letter k");
  EXPECT_ERROR(einsum("i..j", {x}), "not understood from \"..j\"");
  EXPECT_ERROR(einsum("ij,ij", {x, x.to(kDouble)}), "different dtypes");
}

}  // namespace
}  // namespace lacuna
