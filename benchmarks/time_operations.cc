// Times the rows of the operation table, and a few things that are not operations, on either side.
// Arguments beyond Google Benchmark's are Matrix Market files, for the sparse rows.

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iostream>
#include <memory>
#include <span>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include <benchmark/benchmark.h>

#include "benchmarks/cases.h"
#include "benchmarks/inputs.h"
#include "tests/operations/cases.h"

namespace {

using bench::Inputs;
using fw::Tensor;
using table::Argument;
using table::Case;
using table::Sizes;

// A computation, and the tensors that it can be differentiated for.
struct Call {
  std::function<Tensor()> forward;
  std::vector<Tensor> leaves;
};

// Lacuna's sparse tensors are always sorted and without repeats, so libtorch's are made so.
void finish(const Tensor& x) {
  if (x.defined() && x.layout() == fw::kSparse) bench::canonical(x);
}

void add_forward_and_both(const std::string& name, const std::function<Call()>& prepare) {
  bench::add(name + "/forward", [=] { return [call = prepare()] { finish(call.forward()); }; });
  bench::add(name + "/both", [=] {
    const Call call = prepare();
    for (const Tensor& leaf : call.leaves) leaf.requires_grad_();
    const Tensor y = call.forward().detach();
    return [call, gradient = y.layout() == fw::kStrided ? fw::ones(y.sizes(), y.options()) : y] {
      for (const Tensor& leaf : call.leaves) leaf.mutable_grad().reset();
      call.forward().backward(gradient);
      for (const Tensor& leaf : call.leaves) finish(leaf.grad());
    };
  });
}

Call call_of(const Case& op, const Sizes& sizes, const std::vector<Tensor>& arguments) {
  Inputs inputs(fw::kCPU);
  const table::Indices indices = {inputs.uniform_ids(sizes.q, sizes.n),
                                  inputs.multiples(sizes.h, sizes.q / sizes.h)};
  std::vector<Tensor> x = arguments;
  x.resize(3);
  return {[=] { return op.apply(x, indices); }, arguments};
}

Tensor draw_dense(const Argument& argument, Inputs& inputs, fw::ScalarType dtype = fw::kFloat) {
  if (argument.is_integer()) return argument.as_integers(inputs.reals(argument.sizes), 1000);
  return (argument.range == Argument::Range::kAny ? inputs.reals(argument.sizes, 1.8)
                                                  : inputs.reals(argument.sizes, 0.45) + 0.5)
      .to(dtype);
}

// `arrangement` is that of the first argument.
void add_dense(const std::string& dtype_name, fw::ScalarType dtype, const std::string& arrangement,
               int64_t side) {
  const std::string form = '/' + dtype_name + '/' + arrangement;
  const Sizes sizes = {.m = side, .n = side, .h = side / 2, .q = side, .w = 8};
  for (const Case& op : table::dense_cases(sizes) + table::value_cases(sizes)) {
    if (!op.is_in_torch() || (op.arguments[0].is_integer() && dtype != fw::kFloat)) continue;
    add_forward_and_both(op.name + form, [=] {
      Inputs inputs(fw::kCPU);
      std::vector<Tensor> x;
      x.reserve(op.arguments.size());
      for (const Argument& each : op.arguments) x.push_back(draw_dense(each, inputs, dtype));
      if (arrangement == "transposed")
        x[0] = x[0].transpose(0, -1).contiguous().transpose(0, -1).detach();
      if (arrangement == "broadcast") x[0] = x[0][0].expand(x[0].sizes()).detach();
      return call_of(op, sizes, x);
    });
  }
}

// The pattern of a Matrix Market file, made square.
Tensor read_pattern(const std::string& path) {
  std::ifstream file(path);
  std::string line;
  std::getline(file, line);
  const bool is_symmetric = line.contains("symmetric");
  std::vector<int64_t> places;
  while (std::getline(file, line)) {
    int64_t row = 0;
    int64_t column = 0;
    if (std::istringstream(line) >> row >> column)
      places.insert(places.end(), {row - 1, column - 1});
  }
  const int64_t size = std::max(places.at(0), places.at(1)) + 1;
  Tensor entries = fw::tensor(places).view({-1, 2}).slice(0, 1).t();
  if (is_symmetric) entries = fw::cat({entries, fw::stack({entries[1], entries[0]})}, 1);
  return bench::build_csr(entries, Inputs(fw::kCPU).reals(entries.size(1)), size);
}

// A sparse argument has the graph's entries, wrapped around in any dimension that is smaller. A
// second one has those of the transpose.
Tensor draw_sparse(const Argument& argument, const Tensor& graph, bool transposed, Inputs& inputs) {
  const Tensor entries = graph.to_sparse().indices();
  std::vector<Tensor> indices;
  for (int dim = 0; dim < argument.sparse_dim; ++dim) {
    Tensor& index =
        indices.emplace_back(entries[(dim + argument.sparse_dim + transposed) % 2].clone());
    for (int64_t& i : std::span(index.data_ptr<int64_t>(), index.numel())) i %= argument.sizes[dim];
  }
  table::Shape values(argument.sizes.begin() + argument.sparse_dim - 1, argument.sizes.end());
  values[0] = entries.size(1);
  return bench::canonical(
      fw::sparse_coo_tensor(fw::stack(indices), inputs.reals(values, 0.05), argument.sizes));
}

struct Graph {
  enum class Kind : uint8_t { kSmall, kWithHubs, kWithoutHubs };

  std::string name;
  Kind kind;
  std::function<Tensor()> make;
  std::vector<int64_t> widths = {1, 7, 32, 256};
};

Call call_on_graph(size_t row, const Tensor& graph, int64_t width) {
  const int64_t nodes = graph.size(0);
  const Sizes sizes = {.m = nodes, .n = nodes, .h = nodes, .q = 256, .w = width};
  const Case op = table::sparse_cases(sizes)[row];
  Inputs inputs(fw::kCPU);
  std::vector<Tensor> x;
  for (const Argument& argument : op.arguments) {
    Tensor drawn = argument.sparse_dim > 0 ? draw_sparse(argument, graph, !x.empty(), inputs)
                                           : draw_dense(argument, inputs);
    if (argument.sparse_dim > 0 && (op.traits & table::kInCsr)) drawn = drawn.to_sparse_csr();
    x.push_back(drawn.detach());
  }
  return call_of(op, sizes, x);
}

void add_sparse(const Graph& source) {
  using enum Graph::Kind;
  const auto graph = [make = source.make, made = std::make_shared<Tensor>()] {
    return made->defined() ? *made : *made = make();
  };
  const auto form = [&](int64_t width) {
    return '/' + source.name + "/width_" + std::to_string(width);
  };

  const std::vector<Case> rows = table::sparse_cases();
  const std::vector<Case> wider_rows = table::sparse_cases({.w = 3});
  for (size_t row = 0; row < rows.size(); ++row) {
    const Case& op = rows[row];
    if (!op.is_in_torch() || (source.kind != kSmall && !(op.traits & table::kOnGraphs))) continue;
    if (source.kind == kWithHubs && (op.traits & table::kFillsIn)) continue;
    const bool has_width = op.arguments != wider_rows[row].arguments;
    for (const int64_t width : has_width ? source.widths : std::vector<int64_t>{1}) {
      add_forward_and_both(op.name + (has_width ? form(width) : '/' + source.name),
                           [=] { return call_on_graph(row, graph(), width); });
    }
  }

  // Two layers that take their indices from a graph, and that libtorch needs to prepare for.
  for (const int64_t width : source.widths) {
    const auto features = [=] { return Inputs(fw::kCPU).reals({graph().size(0), width}); };
    add_forward_and_both("attention" + form(width), [=]() -> Call {
      const Tensor x = features();
      return {[x, attend = bench::attention_on(graph())] { return attend(x, x, x); }, {x}};
    });
    add_forward_and_both("bag_max" + form(width), [=]() -> Call {
      const Tensor x = features();
      return {[x, maximum = bench::bag_maximum(graph())] { return maximum(x); }, {x}};
    });
  }
}

void add_optimizers() {
  using Method = std::pair<const char*, decltype(&bench::sgd)>;
  for (const Method& method :
       {Method{"sgd", bench::sgd}, {"adagrad", bench::adagrad}, {"adam", bench::adam}}) {
    for (const int64_t size : {64, 1 << 20}) {
      bench::add(std::string(method.first) + '/' + std::to_string(size), [=] {
        const Tensor parameter = Inputs(fw::kCPU).parameter(size, 1);
        parameter.mutable_grad() = fw::ones_like(parameter);
        return [optimizer = method.second({parameter}, 1e-3)] { optimizer->step(); };
      });
    }
  }
}

void add_checkpoints() {
  const std::string path = std::filesystem::temp_directory_path() / "lacuna_benchmark.checkpoint";
  for (const int64_t size : {64, 1 << 24}) {
    bench::add("save/" + std::to_string(size),
               [=] { return [=, x = Inputs(fw::kCPU).reals(size)] { bench::save(x, path); }; });
    bench::add("load/" + std::to_string(size), [=] {
      bench::save(Inputs(fw::kCPU).reals(size), path);
      return [=] { bench::load(path); };
    });
  }
}

}  // namespace

int main(int argc, char** argv) try {
  using enum Graph::Kind;
  benchmark::Initialize(&argc, argv);
  add_dense("float", fw::kFloat, "tiny", 8);
  for (const char* arrangement : {"large", "transposed", "broadcast"})
    add_dense("float", fw::kFloat, arrangement, 1000);
  add_dense("double", fw::kDouble, "tiny", 8);
  add_dense("double", fw::kDouble, "large", 1000);
  add_dense("bfloat16", fw::kBFloat16, "large", 400);
  add_optimizers();
  add_checkpoints();

  const auto skewed = [](int64_t nodes, int64_t edges) {
    return [=] { return Inputs(fw::kCPU).graph(nodes, edges); };
  };
  add_sparse({"small", kSmall, skewed(1000, 10'000), {32}});
  add_sparse({"skewed", kWithHubs, skewed(20'000, 300'000)});
  add_sparse({"large", kWithHubs, skewed(100'000, 2'000'000), {128}});
  for (int i = 1; i < argc; ++i) {
    const std::string name = std::filesystem::path(argv[i]).stem();
    // "train" is Gowalla's matrix of users and places.
    add_sparse({name, name == "train" ? kWithHubs : kWithoutHubs,
                [path = std::string(argv[i])] { return read_pattern(path); }});
  }
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
