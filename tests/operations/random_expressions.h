#pragma once

// Random subscripts and einsum equations. Like the table, they compile against either library.

#include <algorithm>
#include <array>
#include <random>
#include <string>
#include <vector>

#include "tests/operations/cases.h"

namespace table {

class Dice {
 public:
  explicit Dice(int seed) : engine_(seed) {}

  int64_t below(int64_t bound) { return static_cast<int64_t>(engine_() % bound); }
  int64_t between(int64_t low, int64_t high) { return low + below(high - low + 1); }

  /// Long numbers from `low` to `high`.
  Tensor numbers(const Shape& sizes, int64_t low, int64_t high) {
    int64_t count = 1;
    for (const int64_t size : sizes) count *= size;
    Shape all(count);
    for (int64_t& number : all) number = between(low, high);
    return tensor(all).reshape(sizes);
  }

 private:
  std::mt19937 engine_;
};

/// A shape, and valid subscripts of every kind for it.
struct RandomSubscripts {
  explicit RandomSubscripts(Dice& dice) : sizes(dice.between(1, 4)) {
    for (int64_t& size : sizes) size = dice.between(1, 4);
    const int64_t count = dice.between(1, 3);  // of positions in each tensor or mask
    bool has_ellipsis = false;
    for (size_t dim = 0; dim < sizes.size();) {
      const int64_t size = sizes[dim];
      const int64_t kind = dice.below(has_ellipsis ? 8 : 10);
      if (kind == 0) {
        dice.below(4) > 0 ? subscripts.emplace_back(None) : subscripts.emplace_back(true);
      } else if (kind == 1) {
        subscripts.emplace_back(dice.between(-size, size - 1));
        ++dim;
      } else if (kind <= 3) {
        const int64_t start = dice.between(-5, 2);
        subscripts.emplace_back(kind == 2 ? Slice()
                                          : Slice{start, dice.between(-1, 5), dice.between(1, 2)});
        ++dim;
      } else if (kind <= 6) {
        const std::array<Shape, 4> shapes = {{{count}, {2, count}, {2, 1}, {}}};
        subscripts.emplace_back(dice.numbers(shapes.at(dice.below(4)), -size, size - 1));
        ++dim;
      } else if (kind == 7) {
        const size_t end = std::min(dim + dice.between(1, 2), sizes.size());
        subscripts.emplace_back(mask(dice, dim, end, count));
        dim = end;
      } else if (kind == 8) {
        subscripts.emplace_back(Ellipsis);
        has_ellipsis = true;
        dim = std::min(dim + dice.below(3), sizes.size());
      } else {
        break;
      }
    }
    if (subscripts.empty()) subscripts.emplace_back(Ellipsis);
  }

  Shape sizes;
  std::vector<indexing::TensorIndex> subscripts;

 private:
  // It is true at `count` places, or at one if it has no room, so it broadcasts with the others.
  Tensor mask(Dice& dice, size_t first, size_t end, int64_t count) const {
    const Shape covered(&sizes[first], sizes.data() + end);
    const int64_t total = covered[0] * (covered.size() > 1 ? covered[1] : 1);
    return ((arange(total) + dice.below(total)) % total < (count <= total ? count : 1))
        .reshape(covered);
  }
};

/// A valid equation, with the shapes of its operands.
struct RandomEquation {
  explicit RandomEquation(Dice& dice, bool has_ellipses = true) : shapes(dice.between(1, 4)) {
    const std::string letters = "ijkAb";
    Shape sizes(letters.size());
    for (int64_t& size : sizes) size = dice.between(1, 3);
    for (Shape& shape : shapes) {
      std::string term;
      const int64_t broadcast = dice.below(25);  // the letter that has size 1 here, if any
      for (int64_t left = dice.below(4); left > 0; --left) {
        const int64_t letter = dice.below(std::ssize(letters));
        term += letters[letter];
        shape.push_back(letter == broadcast ? 1 : sizes[letter]);
      }
      if (has_ellipses && dice.below(4) == 0) {
        const int64_t at = dice.between(0, std::ssize(term));
        const std::array<Shape, 4> unnamed = {{{}, {2}, {3, 2}, {3, 1}}};
        const Shape& chosen = unnamed.at(dice.below(4));
        term.insert(at, "...");
        shape.insert(shape.begin() + at, chosen.begin(), chosen.end());
      }
      text += term + (&shape == &shapes.back() ? "" : ", ");
    }
    if (dice.below(4) == 0) return;
    std::string result;
    for (const char letter : letters) {
      if (text.contains(letter) && dice.below(2) == 0)
        result.insert(dice.between(0, std::ssize(result)), 1, letter);
    }
    if (has_ellipses && dice.below(2) == 0)
      result.insert(dice.between(0, std::ssize(result)), "...");
    text += "->" + result;
  }

  std::string text;
  std::vector<Shape> shapes;
};

}  // namespace table
