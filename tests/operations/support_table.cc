// Prints docs/operations.md.

#include <array>
#include <iostream>
#include <string_view>

#include "tests/operations/cases.h"

namespace {

using namespace lacuna;

std::string_view name_of(const Tensor& x) {
  constexpr std::array kNames = {"dense", "COO", "CSR", "CSC"};
  return kNames.at(static_cast<size_t>(x.layout()));
}

void print_row(const Case& op, std::initializer_list<Layout> layouts) {
  std::cout << "| `" << op.expression.text << "` |";
  for (char name = 'a'; const Argument& argument : op.arguments) {
    std::cout << ' ' << name++ << (argument.sparse_dim > 0 ? ": sparse " : ": ")
              << IntArrayRef(argument.sizes);
  }
  for (const Layout layout : layouts)
    std::cout << " | " << name_of(op(draw_arguments(op, {"", layout})));
  std::cout << " |\n";
}

}  // namespace

int main() {
  std::cout << R"(# Operations

<!-- ./dev bazel run //tests/operations:support_table > docs/operations.md -->

These are the differentiable operations, as the tests call them. Each row is checked against a plain dense
reference, by `gradcheck`, `gradgradcheck` and `jvp`, on views and on empty tensors, on the CPU and on
[simulated CUDA devices](devices.md). The last columns give the layout of the result. The headers in
`autograd/ops/` describe every argument, and the functions that have no derivative.

## With sparse arguments

The columns are the layout of the sparse matrices; sparse vectors and batches are always COO. These rows are
also checked with no entries, one entry, empty rows and stored zeros. The gradient of a sparse argument has
its pattern and layout. Any other operation refuses a sparse tensor, and says what to do instead.

| Expression | Arguments | COO | CSR | CSC |
|---|---|---|---|---|
)";
  for (const Case& op : sparse_cases(3)) print_row(op, {kSparse, kSparseCsr, kSparseCsc});
  std::cout << "\n## With dense arguments\n\n| Expression | Arguments | Result |\n|---|---|---|\n";
  for (const Case& op : dense_cases(3)) print_row(op, {kStrided});
}
