// Times single operations, on either side. Arguments beyond Google Benchmark's are Matrix Market
// files, for the sparse ones.

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iostream>
#include <memory>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <benchmark/benchmark.h>

#include "benchmarks/cases.h"
#include "benchmarks/inputs.h"

namespace {

using bench::add;
using bench::Inputs;
using fw::Tensor;

// Square matrices, of which `a` has the form under test, a row, and an id for each row.
struct Operands {
  Tensor a;
  Tensor b;
  Tensor row;
  Tensor ids;
};

struct Operation {
  const char* name;
  Tensor (*apply)(const Tensor& a, const Tensor& b, const Tensor& row, const Tensor& ids);
};

#define OP(name, ...)                                                            \
  Operation {                                                                    \
    #name,                                                                       \
        []([[maybe_unused]] const Tensor& a, [[maybe_unused]] const Tensor& b,   \
           [[maybe_unused]] const Tensor& row,                                   \
           [[maybe_unused]] const Tensor& ids) -> Tensor { return __VA_ARGS__; } \
  }
#define OF_ONE(name) OP(name, fw::name(a))

// clang-format off
constexpr std::array kDense = {
    OP(add, a + b), OP(add_row, a + row), OP(mul, a * b), OP(mul_number, a * 3), OP(div, a / b), OP(pow, a.pow(b)),
    OP(pow_number, a.pow(2.5)), OP(maximum, a.maximum(b)), OP(less, a < b), OP(where, fw::where(b > 0.5, a, b)),
    OP(masked_fill, a.masked_fill(b > 0.5, 0)), OP(clamp, a.clamp(0.3, 0.6)), OP(to_half, a.to(fw::kHalf)), OP(clone, bench::contiguous_copy(a)),
    OF_ONE(neg), OF_ONE(abs), OF_ONE(sign), OF_ONE(floor), OF_ONE(square), OF_ONE(sqrt), OF_ONE(rsqrt), OF_ONE(exp),
    OF_ONE(expm1), OF_ONE(log), OF_ONE(log1p), OF_ONE(sin), OF_ONE(erf), OF_ONE(relu), OF_ONE(leaky_relu), OF_ONE(elu),
    OF_ONE(gelu), OF_ONE(silu), OF_ONE(softplus), OF_ONE(tanh), OF_ONE(sigmoid), OF_ONE(log_sigmoid), OF_ONE(isnan),
    OP(gelu_tanh, fw::gelu(a, "tanh")), OP(dropout, fw::dropout(a, 0.5, true)), OF_ONE(rand_like), OF_ONE(randn_like),
    OF_ONE(sum), OP(sum_rows, a.sum(1)), OP(sum_columns, a.sum(0)), OP(mean, a.mean(1)), OP(prod, a.prod(1)),
    OP(var, a.var(1, true, false)), OP(std, a.std(1, true, false)), OP(norm, a.norm()), OP(amax, a.amax(1)), OP(argmax, a.argmax(1)),
    OP(any, a.any(1)), OP(logsumexp, a.logsumexp(1)), OP(cumsum, a.cumsum(1)), OP(sort, std::get<0>(a.sort(1))),
    OP(topk, std::get<0>(a.topk(5))), OP(softmax, a.softmax(1)), OP(log_softmax, a.log_softmax(1)),
    OP(layer_norm, fw::layer_norm(a, row.sizes(), row, row)), OP(batch_norm, bench::normalize_batch(a, row)),
    OP(mse_loss, fw::mse_loss(a, b)), OP(l1_loss, fw::l1_loss(a, b)), OP(huber_loss, fw::huber_loss(a, b)), OP(kl_div, fw::kl_div(a, b)),
    OP(bce, fw::binary_cross_entropy(a, b.detach())), OP(bce_with_logits, fw::binary_cross_entropy_with_logits(a, b.detach())),
    OP(cross_entropy, fw::nll_loss(a.log_softmax(1), ids)),
    OP(matmul, a.matmul(b)), OP(matvec, a.matmul(row)), OP(linear, fw::linear(a, b, row)),
    OP(bmm, a.reshape({-1, 8, 8}).bmm(b.view({-1, 8, 8}))),
    OP(cat, fw::cat({a, b}, 1)), OP(stack, fw::stack({a, b})), OP(slice, a.slice(1, 1, 5)), OP(tril, a.tril()), OP(diagonal, a.diagonal()),
    OP(index_select, a.index_select(0, ids)), OP(index_add, a.index_add(0, ids, b)), OP(gather, a.gather(1, ids.unsqueeze(1))),
    OP(scatter_add, a.scatter_add(0, ids.unsqueeze(1).expand_as(b), b)),
    OP(scatter_amax, a.scatter_reduce(0, ids.unsqueeze(1).expand_as(b), b, "amax")),
    OP(embedding, bench::look_up(a, ids)), OP(multinomial, fw::multinomial(a, 4)),
};

// The others get a first operand of both signs.
constexpr std::array<std::string_view, 10> kOfPositives = {"pow", "pow_number", "sqrt", "rsqrt", "log", "log1p", "prod", "bce", "multinomial", "clamp"};

// Of two COO matrices of one shape.
constexpr std::array kSparse = {
    OP(add, bench::canonical(a + b)), OP(mul, a * b), OP(scale, a * 2), OP(tanh, a.tanh()), OP(transpose, bench::canonical(a.t())),
    OP(to_csr, a.to_sparse_csr()), OP(sum_rows, a.sum(1).to_dense()), OP(softmax, bench::sparse_softmax(a)),
    OP(rows, bench::canonical(a.index_select(0, ids))), OP(cat, bench::canonical(fw::cat({a, b}, 1))),
    OP(product, a.mm(bench::canonical(a.t()))),
};
// clang-format on

std::function<void()> forward_and_backward(const std::function<Tensor()>& forward,
                                           const std::vector<Tensor>& leaves) {
  const Tensor y = forward();
  if (!y.requires_grad()) throw std::runtime_error("there is no derivative");
  return [=, gradient = fw::ones(y.sizes(), y.options())] {
    for (const Tensor& leaf : leaves) leaf.mutable_grad().reset();
    forward().backward(gradient);
    // Lacuna has summed the repeats among a gradient's sparse rows by now, as an optimizer needs.
    if (const Tensor grad = leaves[0].grad(); grad.defined() && grad.is_sparse())
      bench::canonical(grad);
  };
}

void add_dense(const Operation& op, const std::string& form, fw::ScalarType dtype, int64_t side,
               bool backward) {
  add(std::string(op.name) + '/' + form + (backward ? "/both" : "/forward"),
      [=]() -> std::function<void()> {
        Inputs inputs(fw::kCPU);
        const auto draw = [&](fw::IntArrayRef sizes) {
          return (inputs.reals(sizes, 0.45) + 0.5).to(dtype);
        };
        Tensor a = draw({side, side});
        if (std::ranges::count(kOfPositives, op.name) == 0) a = 4 * a - 2;
        if (form.ends_with("transposed")) a = a.t();
        if (form.ends_with("broadcast")) a = a[0].expand({side, side});
        const Operands x = {a.detach().requires_grad_(backward),
                            draw(a.sizes()).requires_grad_(backward),
                            draw(side).requires_grad_(backward), inputs.uniform_ids(side, side)};
        auto forward = [=] { return op.apply(x.a, x.b, x.row, x.ids); };
        if (!backward) return forward;
        return forward_and_backward(forward, {x.a, x.b, x.row});
      });
}

// The pattern of a Matrix Market file, made square.
Tensor read_pattern(const std::string& path) {
  std::ifstream file(path);
  std::string line;
  std::getline(file, line);
  const bool is_symmetric = line.find("symmetric") != std::string::npos;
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

void add_maxima(const std::string& form, const std::function<Tensor()>& graph, int64_t width) {
  using Method = std::pair<std::string, decltype(&bench::graph_maximum)>;
  for (const auto& [name, make] : {Method{"aggregate_max", bench::graph_maximum},
                                   {"bag_max", bench::bag_maximum},
                                   {"stored_max", bench::segment_maximum}}) {
    for (const bool backward : {false, true}) {
      add(name + form + (backward ? "/both" : "/forward"),
          [=, prepare = make]() -> std::function<void()> {
            const int64_t rows =
                prepare == bench::segment_maximum ? graph().values().size(0) : graph().size(0);
            const Tensor x = Inputs(fw::kCPU).parameter({rows, width}, 1).requires_grad_(backward);
            auto forward = [x, maximum = prepare(graph())] { return maximum(x); };
            if (!backward) return forward;
            return forward_and_backward(forward, {x});
          });
    }
  }
}

void add_sparse(const std::string& name, const std::function<Tensor()>& make) {
  const auto graph = [make, made = std::make_shared<Tensor>()] {
    return made->defined() ? *made : *made = make();
  };
  for (const int64_t width : {1, 7, 32, 256}) {
    const std::string form = '/' + name + "/width_" + std::to_string(width);
    const auto draw = [=] { return Inputs(fw::kCPU).parameter({graph().size(0), width}, 1); };
    add("spmm" + form + "/forward", [=] {
      return [multiply = bench::graph_times(graph(), false, bench::Form::kPlain),
              x = draw().detach()] { multiply(x); };
    });
    add("spmm" + form + "/both", [=] {
      const Tensor x = draw();
      return forward_and_backward(
          [x, multiply = bench::graph_times(graph(), true, bench::Form::kPlain)] {
            return multiply(x);
          },
          {x});
    });
    add_maxima(form, graph, width);
    add("attention" + form + "/both", [=] {
      const Tensor x = draw();
      return forward_and_backward(
          [x, attend = bench::attention_on(graph())] { return attend(x, x, x); }, {x});
    });
  }
  for (const Operation& op : kSparse) {
    // A product of a graph that has hubs with itself is nearly dense.
    if (op.name == std::string_view("product") && (name == "skewed" || name == "train")) continue;
    add(std::string("sparse_") + op.name + '/' + name + "/forward", [=] {
      const Tensor a = bench::canonical(graph().to_sparse());
      return [=, b = bench::canonical(a.t()), ids = Inputs(fw::kCPU).uniform_ids(256, a.size(0))] {
        op.apply(a, b, {}, ids);
      };
    });
  }
}

void add_optimizers() {
  using Method = std::pair<const char*, decltype(&bench::sgd)>;
  for (const auto& [name, make] :
       {Method{"sgd", bench::sgd}, {"adagrad", bench::adagrad}, {"adam", bench::adam}}) {
    for (const int64_t size : {64, 1 << 20}) {
      add(std::string(name) + '/' + std::to_string(size), [make, size] {
        const Tensor parameter = Inputs(fw::kCPU).parameter(size, 1);
        parameter.mutable_grad() = fw::ones_like(parameter);
        return [optimizer = make({parameter}, 1e-3)] { optimizer->step(); };
      });
    }
  }
}

void add_checkpoints() {
  const std::string path = std::filesystem::temp_directory_path() / "lacuna_benchmark.checkpoint";
  for (const int64_t size : {64, 1 << 24}) {
    add("save/" + std::to_string(size),
        [=] { return [=, x = Inputs(fw::kCPU).reals(size)] { bench::save(x, path); }; });
    add("load/" + std::to_string(size), [=] {
      bench::save(Inputs(fw::kCPU).reals(size), path);
      return [=] { bench::load(path); };
    });
  }
}

}  // namespace

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  for (const Operation& op : kDense) {
    for (const bool backward : {false, true}) {
      add_dense(op, "float/tiny", fw::kFloat, 8, backward);
      for (const char* form : {"float/large", "float/transposed", "float/broadcast"})
        add_dense(op, form, fw::kFloat, 1000, backward);
      add_dense(op, "double/tiny", fw::kDouble, 8, backward);
      add_dense(op, "double/large", fw::kDouble, 1000, backward);
      add_dense(op, "bfloat16/large", fw::kBFloat16, 400, backward);
    }
  }
  add_optimizers();
  add_checkpoints();
  add_sparse("skewed", [] { return Inputs(fw::kCPU).graph(20'000, 300'000); });
  add_maxima("/large/width_128", [] { return Inputs(fw::kCPU).graph(100'000, 2'000'000); }, 128);
  for (int i = 1; i < argc; ++i) {
    add_sparse(std::filesystem::path(argv[i]).stem(),
               [path = std::string(argv[i])] { return read_pattern(path); });
  }
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
