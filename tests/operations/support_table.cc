// Prints docs/operations.md.

#include <array>
#include <iostream>
#include <string_view>

#include "tests/operations/forms.h"

namespace {

using namespace lacuna;

std::string_view name_of(const Tensor& x) {
  constexpr std::array kNames = {"dense", "COO", "CSR", "CSC"};
  return kNames.at(static_cast<size_t>(x.layout()));
}

void print_row(const Case& op, std::initializer_list<Layout> layouts) {
  std::cout << "| `" << op.ours.text << "` |";
  for (char name = 'a'; const Argument& argument : op.arguments) {
    std::cout << ' ' << name++
              << (argument.sparse_dim > 0 ? ": sparse "
                  : argument.is_integer() ? ": Long "
                                          : ": ")
              << IntArrayRef(argument.sizes);
  }
  for (const Layout layout : layouts)
    std::cout << " | " << name_of(op(draw_arguments(op, {"", layout})));
  if (!op.is_in_torch()) {
    std::cout << " | none |\n";
  } else if (std::string_view(op.theirs.text) == op.ours.text) {
    std::cout << " | the same |\n";
  } else {
    std::cout << " | `" << op.theirs.text << "` |\n";
  }
}

}  // namespace

int main() {
  std::cout << R"(# Operations

<!-- ./dev bazel run //tests/operations:support_table > docs/operations.md -->

These are the operations, as the tests call them. Each differentiable one is checked against a plain dense
reference, by `gradcheck`, `gradgradcheck` and `jvp`, on views and on empty tensors, on the CPU and on
[simulated CUDA devices](devices.md). The headers in `autograd/ops/` describe every argument, and the other
functions that have no derivative.

In the expressions, `ids` is a vector of indices and `offsets` divides it into bags. The columns after the
arguments give the layout of the result. The last column has the libtorch expression that
[`./dev parity`](gradients.md#beside-libtorch) compares the row with, and that `./dev bench operations` times it
beside. A row with "none" there has no counterpart for such arguments, and is neither compared nor timed.

## With sparse arguments

The columns are the layout of the sparse matrices; sparse vectors and batches are always COO. These rows are
also checked with no entries, one entry, empty rows and stored zeros. The gradient of a sparse argument has
its pattern and layout. Any other operation refuses a sparse tensor, and says what to do instead.

| Expression | Arguments | COO | CSR | CSC | In libtorch |
|---|---|---|---|---|---|
)";
  for (const Case& op : sparse_cases() + sparse_value_cases())
    print_row(op, {kSparse, kSparseCsr, kSparseCsc});
  constexpr const char* kColumns =
      "| Expression | Arguments | Result | In libtorch |\n|---|---|---|---|\n";
  std::cout << "\n## With dense arguments\n\n" << kColumns;
  for (const Case& op : dense_cases()) print_row(op, {kStrided});
  std::cout << "\n## Comparisons, integers, conversions and random numbers\n\n" << kColumns;
  for (const Case& op : value_cases()) print_row(op, {kStrided});
}
