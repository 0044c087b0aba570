// Prints the values and gradients of every row of the operation table, and the steps of the
// optimizers, on fixed random inputs. It is compiled against Lacuna and against libtorch, and
// compare_results.py compares what the two print.
//
// A line has these fields, between tabs: the row, the kind of data, the dtype, the row's
// traits, the inputs, and the outputs. Tensors are written "SIZES:ELEMENTS;".

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <exception>
#include <iostream>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "tests/operations/cases.h"
#include "tests/operations/random_expressions.h"

namespace table {
namespace {

using Engine = std::mt19937;

struct Data {
  std::string_view name = "plain";
  /// A quarter of the elements are one of these.
  std::vector<double> unusual = {};
  bool is_rounded = false;
  Sizes sizes = {};
};

std::vector<Data> all_data() {
  return {
      {},
      {.name = "tied", .is_rounded = true},
      {"masked", {-HUGE_VAL}},
      {"not finite", {NAN, HUGE_VAL, 0, 200, -200}},
      {"masked and not finite", {NAN, HUGE_VAL, -HUGE_VAL, 0, 200, -200}},
      {.name = "no rows", .sizes = {.m = 0}},
      {.name = "no columns", .sizes = {.n = 0}},
  };
}

// Both sides draw the same numbers.
Engine seeded(unsigned seed) { return Engine(seed); }

// A positive argument is so only in plain data, which shows what happens outside a domain too.
Tensor draw(const Argument& argument, const Data& data, Engine& engine) {
  const Tensor result = empty(argument.sizes, kDouble);
  std::generate_n(result.data_ptr<double>(), result.numel(), [&] {
    double x = std::uniform_real_distribution(-2.0, 2.0)(engine);
    if (data.is_rounded) x = std::round(x) + 0.0;
    if (!data.unusual.empty() && engine() % 4 == 0)
      x = data.unusual[engine() % data.unusual.size()];
    if (argument.range == Argument::Range::kProbability) return 1 / (1 + std::exp(-x));
    return argument.range == Argument::Range::kPositive && data.name == "plain" ? std::abs(x) : x;
  });
  return result;
}

// About half of a sparse argument's entries are stored.
Tensor draw_leaf(const Case& op, const Argument& argument, const Data& data, ScalarType dtype,
                 Engine& engine) {
  if (argument.is_integer()) return argument.as_integers(draw(argument, {}, engine), 3);
  Tensor x = draw(argument, data, engine).to(dtype);
  if (argument.sparse_dim > 0) {
    Shape sizes = argument.sizes;
    std::fill(sizes.begin() + argument.sparse_dim, sizes.end(), 1);
    x = (x * (draw({sizes}, {}, engine) > 0)).to_sparse(argument.sparse_dim);
    if (op.traits & kInCsr) x = x.to_sparse_csr();
  }
  return x.requires_grad_();
}

std::string text_of(const Tensor& x) {
  const Tensor plain = x.detach().to_dense().to(kDouble).contiguous();
  std::string text;
  const auto append = [&](auto number) {
    std::array<char, 32> digits;
    text.append(digits.begin(), std::to_chars(digits.begin(), digits.end(), number).ptr) += ' ';
  };
  std::ranges::for_each(plain.sizes(), append);
  text += ':';
  std::for_each_n(plain.data_ptr<double>(), plain.numel(), append);
  return text + ';';
}

// The result, and the gradients of a weighted sum of it, as far as nothing throws. The gradient of
// a sparse argument counts at its entries only, since libtorch's may be dense.
template <class Operation>
std::string outputs_of(const Operation& op, const std::vector<Tensor>& inputs) {
  std::string text;
  try {
    const Tensor y = op(inputs).to_dense();
    text = text_of(y);
    if (!y.requires_grad()) return text;
    Engine engine = seeded(1);
    y.backward(draw({y.sizes().vec()}, {}, engine).to(y.scalar_type()));
    for (const Tensor& x : inputs) {
      const Tensor whole = x.detach().to_dense();
      const Tensor grad = x.grad().defined() ? x.grad().to_dense() : zeros_like(whole);
      text += text_of(x.layout() == kStrided ? grad : grad * (whole != 0));
    }
    return text;
  } catch (const std::exception& error) {
    const std::string_view message = error.what();
    return text.append("throws ").append(message.substr(0, message.find_first_of("\n\t;"))) + ';';
  }
}

void print_trials(const Case& op, const Data& data) {
  Engine engine = seeded(0);
  for (int trial = 0; trial < 40; ++trial) {
    const ScalarType dtype = trial % 2 == 0 ? kDouble : kFloat;
    std::cout << op.name << '\t' << data.name << '\t' << (dtype == kDouble ? "double" : "float")
              << '\t' << (op.is_sparse() ? "sparse " : "")
              << (op.traits & kTakesMasks ? "masks" : "") << '\t';
    std::vector<Tensor> inputs;
    for (const Argument& argument : op.arguments)
      std::cout << text_of(inputs.emplace_back(draw_leaf(op, argument, data, dtype, engine)));
    std::cout << '\t' << outputs_of(op, inputs) << '\n';
  }
}

// Sparse rows are compared on plain data only. The tests compare them with their dense equivalents.
void print_operations() {
  for (const Data& data : all_data()) {
    for (const Case& op : dense_cases(data.sizes) + value_cases(data.sizes) + sparse_cases()) {
      if (op.is_in_torch() && !(op.traits & kRandom) && (!op.is_sparse() || data.name == "plain"))
        print_trials(op, data);
    }
  }
}

template <class Operation>
void print_expression(std::string_view name, Dice& dice, const std::vector<Shape>& shapes,
                      const Operation& op) {
  std::cout << name << "\tplain\tdouble\t\t";
  std::vector<Tensor> inputs;
  for (const Shape& shape : shapes)
    std::cout << text_of(
        inputs.emplace_back(dice.numbers(shape, -9, 9).to(kDouble).requires_grad_()));
  std::cout << '\t' << outputs_of(op, inputs) << '\n';
}

// An element that is written twice gets the same value twice, since libtorch leaves open which it
// would keep.
void print_random_expressions() {
  using Tensors = std::vector<Tensor>;
  for (int seed = 0; seed < 3000; ++seed) {
    Dice dice(seed);
    const RandomEquation equation(dice);
    print_expression("random_einsum", dice, equation.shapes,
                     [&](const Tensors& x) { return einsum(equation.text, x); });
    const auto [sizes, subscripts] = RandomSubscripts(dice);
    print_expression("random_index", dice, {sizes},
                     [&](const Tensors& x) { return x[0].index(subscripts); });
    print_expression("random_index_put", dice, {sizes},
                     [&](const Tensors& x) { return x[0].clone().index_put_(subscripts, 7); });
    print_expression("random_index_copy", dice, {sizes, sizes}, [&](const Tensors& x) {
      return x[0].clone().index_put_(subscripts, x[1].detach().index(subscripts));
    });
  }
}

// Fifty steps on one table, from gradients that leave most rows out. LazyAdam is Adam only while
// every row has a gradient.
template <class Optimizer, class Options>
void print_steps(std::string_view name, const Options& options) {
  for (const bool is_sparse : {false, true}) {
    Engine engine = seeded(0);
    const Tensor weight = draw({{30, 5}}, {}, engine).requires_grad_();
    Optimizer optimizer({weight}, options);
    for (int step = 0; step < 50; ++step) {
      Tensor grad = draw({{30, 5}}, {}, engine);
      if (name != "LazyAdam") grad = grad * (draw({{30, 1}}, {}, engine) > 1);
#ifndef LACUNA_PEER
      if (is_sparse) grad = grad.to_sparse(1);
#endif
      weight.mutable_grad() = grad;
      optimizer.step();
    }
    std::cout << name << '\t' << (is_sparse ? "sparse" : "dense") << "\tdouble\t\t\t"
              << text_of(weight) << '\n';
  }
}

// STEPS(libtorch's optimizer, its options, Lacuna's optimizer, its options)
#ifdef LACUNA_PEER
#define STEPS(Theirs, options, Ours, ...) \
  print_steps<optim::Theirs>(#Ours, optim::Theirs##Options options)
#else
#define STEPS(Theirs, options, Ours, ...) \
  print_steps<optim::Ours>(#Ours, optim::Ours##Options __VA_ARGS__)
#endif

void print_optimizers() {
  // clang-format off
  STEPS(SGD, (0.1), SGD, {.lr = 0.1});
  STEPS(SGD, (0.1).momentum(0.9).dampening(0.2).weight_decay(0.01), SGD, {0.1, 0.9, 0.2, 0.01});
  STEPS(SGD, (0.1).momentum(0.9).nesterov(true), SGD, {.lr = 0.1, .momentum = 0.9, .nesterov = true});
  STEPS(Adagrad, (), Adagrad, {});
  STEPS(Adagrad, (0.1).lr_decay(0.05).weight_decay(0.01).initial_accumulator_value(0.5), Adagrad, {0.1, 0.05, 0.01, 0.5});
  STEPS(RMSprop, (), RMSprop, {});
  STEPS(RMSprop, ().weight_decay(0.1).momentum(0.5).centered(true), RMSprop, {.weight_decay = 0.1, .momentum = 0.5, .centered = true});
  STEPS(Adam, (0.1).weight_decay(0.01), Adam, {.lr = 0.1, .weight_decay = 0.01});
  STEPS(AdamW, (0.1), AdamW, {.lr = 0.1});
  STEPS(Adam, (0.1), LazyAdam, {.lr = 0.1});
  // clang-format on
}

}  // namespace
}  // namespace table

int main() try {
  table::print_operations();
  table::print_random_expressions();
  table::print_optimizers();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
