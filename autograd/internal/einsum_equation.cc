#include "lacuna/autograd/internal/einsum_equation.h"

#include <algorithm>
#include <array>
#include <optional>

#include "lacuna/tensor/runtime/error.h"
#include "lacuna/tensor/support/integers.h"

namespace lacuna::internal {

namespace {

// A letter's label is its code. From here on come the dimensions of a "...", the last first.
constexpr int64_t kFirstUnnamed = 128;

// The letters of one tensor, and where among them its "..." is.
struct Term {
  Term(std::string_view text, std::string_view equation) {
    while (!text.empty()) {
      const char next = text.front();
      const bool is_ellipsis = text.starts_with("...") && !ellipsis;
      if (is_ellipsis) {
        ellipsis = letters.size();
      } else if ((next >= 'a' && next <= 'z') || (next >= 'A' && next <= 'Z')) {
        letters.push_back(next);
      } else if (next != ' ') {
        fail("einsum", "the equation \"", equation, "\" is not understood from \"", text, "\" on");
      }
      text.remove_prefix(is_ellipsis ? 3 : 1);
    }
  }

  Labels labels(int64_t unnamed) const {
    Labels all = letters;
    for (int64_t i = 0; ellipsis && i < unnamed; ++i) all.insert(*ellipsis, kFirstUnnamed + i);
    return all;
  }

  Labels letters;
  std::optional<size_t> ellipsis;
};

}  // namespace

Equation::Equation(std::string_view text, const std::vector<IntArrayRef>& shapes)
    : sizes(kFirstUnnamed, 1) {
  constexpr std::string_view kOp = "einsum";
  const size_t arrow = text.find("->");
  std::string_view inputs = text.substr(0, arrow);
  if (const auto count = std::ranges::count(inputs, ',') + 1; count != std::ssize(shapes))
    fail(kOp, "the equation \"", text, "\" is for ", count, " operands, but there are ",
         shapes.size());

  std::array<int, kFirstUnnamed> uses = {};
  for (const IntArrayRef shape : shapes) {
    const std::string_view own = inputs.substr(0, inputs.find(','));
    inputs.remove_prefix(std::min(own.size() + 1, inputs.size()));
    const Term term(own, text);
    const int64_t unnamed = std::ssize(shape) - std::ssize(term.letters);
    if (unnamed < 0 || (unnamed > 0 && !term.ellipsis))
      fail(kOp, "\"", own, "\" does not fit an operand of shape ", shape);
    for (const int64_t letter : term.letters) ++uses.at(letter);
    sizes.resize(larger(std::ssize(sizes), kFirstUnnamed + unnamed), 1);

    const Labels& labels = operands.emplace_back(term.labels(unnamed));
    for (size_t d = 0; d < shape.size(); ++d) {
      int64_t& size = sizes[labels[d]];
      const int64_t twin = shape[std::ranges::find(labels, labels[d]) - labels.begin()];
      if (shape[d] != twin || (shape[d] != size && shape[d] != 1 && size != 1))
        fail(kOp, "in \"", text, "\", dimension ", d, " of shape ", shape, " must have size ",
             shape[d] != twin ? twin : size);
      if (shape[d] != 1) size = shape[d];
    }
  }

  Term output(arrow == std::string_view::npos ? "..." : text.substr(arrow + 2), text);
  for (int64_t letter = 0; letter < kFirstUnnamed; ++letter) {
    if (arrow == std::string_view::npos && uses.at(letter) == 1) output.letters.push_back(letter);
    if (std::ranges::count(output.letters, letter) > smaller(uses.at(letter), 1))
      fail(kOp, "in \"", text, "\", the result's letter ", static_cast<char>(letter),
           " is repeated, or is in no operand");
  }
  result = output.labels(std::ssize(sizes) - kFirstUnnamed);
}

}  // namespace lacuna::internal
