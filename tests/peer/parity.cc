// Compares the values and gradients of the dense operations with libtorch's, in float and double:
// on plain numbers, on ties and zeros, on NaN and infinities, and on empty tensors. Then the
// optimizers. ./dev parity runs it.
//
// Given two paths, it copies a safetensors file instead, for safetensors_round_trip.py.

#include <algorithm>
#include <cmath>
#include <functional>
#include <iostream>
#include <optional>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include <torch/torch.h>

#include "lacuna/lacuna.h"

namespace {

namespace lc = lacuna;
using Numbers = std::vector<double>;
using Sizes = std::vector<int64_t>;

struct Array {
  Sizes sizes;
  Numbers numbers;
};

enum class Data : uint8_t { kPlain, kTies, kNotFinite, kEmpty };

// A size of -1 is 3, or 0 for empty inputs.
Array draw(Sizes sizes, Data data, std::mt19937& engine) {
  constexpr double kUnusual[] = {NAN, HUGE_VAL, -HUGE_VAL, 0, 200, -200};
  std::ranges::replace(sizes, -1, data == Data::kEmpty ? 0 : 3);
  Numbers numbers(lc::product(sizes));
  for (double& x : numbers) {
    x = std::uniform_real_distribution(-2.0, 2.0)(engine);
    if (data == Data::kTies) x = std::round(x) + 0.0;
    if (data == Data::kNotFinite && engine() % 4 == 0) x = kUnusual[engine() % std::size(kUnusual)];
  }
  return {sizes, numbers};
}

struct Ours {
  using Tensor = lc::Tensor;
  static Tensor make(const Array& x, bool as_double) {
    return lc::tensor(x.numbers, as_double ? lc::kDouble : lc::kFloat).reshape(x.sizes);
  }
  static Tensor ids(const Sizes& numbers) { return lc::tensor(numbers); }
  static Tensor as_double(const Tensor& x) {
    return x.detach().to_dense().to(lc::kDouble).contiguous();
  }
};

struct Theirs {
  using Tensor = torch::Tensor;
  static Tensor make(const Array& x, bool as_double) {
    return torch::tensor(x.numbers, as_double ? torch::kDouble : torch::kFloat).reshape(x.sizes);
  }
  static Tensor ids(const Sizes& numbers) { return torch::tensor(numbers); }
  static Tensor as_double(const Tensor& x) {
    return x.detach().to_dense().to(torch::kDouble).contiguous();
  }
};

// The result, and the gradients of a weighted sum of it. Nothing, if the operation throws.
template <class Side, class Operation>
std::vector<Array> evaluate(const Operation& operation, const std::vector<Array>& arguments,
                            bool as_double) try {
  using Tensor = Side::Tensor;
  const auto read = [](const Tensor& x) {
    const Tensor plain = Side::as_double(x);
    const double* data = plain.template data_ptr<double>();
    return Array{x.sizes().vec(), {data, data + x.numel()}};
  };
  std::vector<Tensor> x(3);
  for (size_t i = 0; i < arguments.size(); ++i)
    x[i] = Side::make(arguments[i], as_double).requires_grad_();
  const Tensor y = operation(x[0], x[1], x[2], Side::ids({2, 0, 2, 1, 2}));
  std::vector<Array> results = {read(y)};
  if (!y.requires_grad()) return results;
  std::mt19937 engine(1);
  y.backward(Side::make(draw(y.sizes().vec(), Data::kPlain, engine), as_double));
  for (size_t i = 0; i < arguments.size(); ++i)
    results.push_back(read(x[i].grad().defined() ? x[i].grad() : zeros_like(x[i])));
  return results;
} catch (const std::exception&) {
  return {};
}

// How the two may differ where an input is NaN or infinite: in gradients, or in values too, that
// are not finite on one side. docs/gradients.md says why.
enum class Unlike : uint8_t { kNowhere, kInGradients, kInValues };

std::string difference(const std::vector<Array>& ours, const std::vector<Array>& theirs,
                       double tolerance, Unlike unlike) {
  if (ours.size() != theirs.size())
    return ours.empty()     ? "only Lacuna throws"
           : theirs.empty() ? "only libtorch throws"
                            : "only one has gradients";
  for (size_t i = 0; i < ours.size(); ++i) {
    if (ours[i].sizes != theirs[i].sizes) return "the shapes differ";
    for (size_t k = 0; k < ours[i].numbers.size(); ++k) {
      const double a = ours[i].numbers[k];
      const double b = theirs[i].numbers[k];
      if (a == b || (std::isnan(a) && std::isnan(b))) continue;
      if (std::isfinite(a - b) ? std::abs(a - b) <= tolerance * (1 + std::abs(b))
                               : unlike >= (i == 0 ? Unlike::kInValues : Unlike::kInGradients))
        continue;
      return (std::ostringstream()
              << (i == 0 ? "a value" : "a gradient") << " is " << a << ", not " << b)
          .str();
    }
  }
  return "";
}

struct Tally {
  template <class OurWay, class TheirWay>
  void compare(const char* name, const std::vector<Sizes>& shapes, const OurWay& ours,
               const TheirWay& theirs, Unlike unlike = Unlike::kNowhere) {
    constexpr const char* kNames[] = {"plain", "tied", "not finite", "empty"};
    ++operations;
    for (const Data data : {Data::kPlain, Data::kTies, Data::kNotFinite, Data::kEmpty}) {
      std::mt19937 engine(0);
      for (int trial = 0; trial < 40; ++trial, ++trials) {
        const bool as_double = trial % 2 == 0;
        std::vector<Array> arguments;
        arguments.reserve(shapes.size());
        for (const Sizes& sizes : shapes) arguments.push_back(draw(sizes, data, engine));
        const std::vector<Array> expected = evaluate<Theirs>(theirs, arguments, as_double);
        std::string found = difference(evaluate<Ours>(ours, arguments, as_double), expected,
                                       as_double ? 1e-10 : 2e-4,
                                       data == Data::kNotFinite ? unlike : Unlike::kNowhere);
        if (expected.empty() && data == Data::kPlain) found = "libtorch throws";
        if (found.empty()) continue;
        std::cout << name << ", on " << kNames[static_cast<int>(data)]
                  << (as_double ? " doubles: " : " floats: ") << found << '\n';
        ++failures;
        break;
      }
    }
  }

  int operations = 0;
  int trials = 0;
  int failures = 0;
};

// Fifty steps on one table, from gradients that leave most rows out.
template <class OurOptions, class TheirOptimizer, class TheirOptions>
void compare_optimizers(Tally& tally, const OurOptions& ours, const TheirOptions& theirs) {
  for (const lc::Layout layout : {lc::kStrided, lc::kSparse}) {
    std::mt19937 engine(0);
    const Array start = draw({30, 5}, Data::kPlain, engine);
    const lc::Tensor mine = Ours::make(start, true).requires_grad_();
    const torch::Tensor peers = Theirs::make(start, true).requires_grad_();
    lc::optim::OptimizerOf<OurOptions> optimizer({mine}, ours);
    TheirOptimizer peer({peers}, theirs);
    for (int step = 0; step < 50; ++step) {
      Array grad = draw(start.sizes, Data::kPlain, engine);
      // LazyAdam is Adam only while every row has a gradient.
      for (int64_t row = 0; row < 30 && OurOptions::kName != "LazyAdam"; ++row) {
        if (engine() % 4 != 0) std::fill_n(&grad.numbers[5 * row], 5, 0);
      }
      mine.mutable_grad() =
          layout == lc::kSparse ? Ours::make(grad, true).to_sparse(1) : Ours::make(grad, true);
      peers.mutable_grad() = Theirs::make(grad, true);
      optimizer.step();
      peer.step();
    }
    ++tally.trials;
    if (lc::allclose(mine, lc::from_blob(peers.data_ptr(), start.sizes, lc::kDouble), 1e-10, 1e-12))
      continue;
    std::cout << OurOptions::kName << " differs with " << layout << " gradients\n";
    ++tally.failures;
  }
}

void compare_optimizers(Tally& tally) {
  namespace ours = lc::optim;
  using namespace torch::optim;
  compare_optimizers<ours::SGDOptions, SGD>(tally, {.lr = 0.1}, SGDOptions(0.1));
  compare_optimizers<ours::SGDOptions, SGD>(
      tally, {0.1, 0.9, 0.2, 0.01},
      SGDOptions(0.1).momentum(0.9).dampening(0.2).weight_decay(0.01));
  compare_optimizers<ours::SGDOptions, SGD>(tally, {.lr = 0.1, .momentum = 0.9, .nesterov = true},
                                            SGDOptions(0.1).momentum(0.9).nesterov(true));
  compare_optimizers<ours::AdagradOptions, Adagrad>(tally, {}, AdagradOptions());
  compare_optimizers<ours::AdagradOptions, Adagrad>(
      tally, {0.1, 0.05, 0.01, 0.5},
      AdagradOptions(0.1).lr_decay(0.05).weight_decay(0.01).initial_accumulator_value(0.5));
  compare_optimizers<ours::RMSpropOptions, RMSprop>(tally, {}, RMSpropOptions());
  compare_optimizers<ours::RMSpropOptions, RMSprop>(
      tally, {.weight_decay = 0.1, .momentum = 0.5, .centered = true},
      RMSpropOptions().weight_decay(0.1).momentum(0.5).centered(true));
  compare_optimizers<ours::AdamOptions, Adam>(tally, {.lr = 0.1, .weight_decay = 0.01},
                                              AdamOptions(0.1).weight_decay(0.01));
  compare_optimizers<ours::AdamWOptions, AdamW>(tally, {.lr = 0.1}, AdamWOptions(0.1));
  compare_optimizers<ours::LazyAdamOptions, Adam>(tally, {.lr = 0.1}, AdamOptions(0.1));
}

#define WAY(...)                                                     \
  []([[maybe_unused]] const auto& a, [[maybe_unused]] const auto& b, \
     [[maybe_unused]] const auto& c, [[maybe_unused]] const auto& ids) { return __VA_ARGS__; }
#define SAME(shapes, expression, ...) \
  tally.compare(#expression, shapes, WAY(expression), WAY(expression) __VA_OPT__(, ) __VA_ARGS__)
#define LIKE(shapes, ours, theirs, ...) \
  tally.compare(#ours, shapes, WAY(ours), WAY(theirs) __VA_OPT__(, ) __VA_ARGS__)

}  // namespace

int main(int argc, char** argv) try {
  if (argc == 3) {
    lc::io::save(argv[2], lc::io::load(argv[1]));
    return 0;
  }

  namespace F = torch::nn::functional;
  const std::vector<Sizes> one = {{-1, 5}};
  const std::vector<Sizes> pair = {{-1, 5}, {-1, 5}};
  const std::vector<Sizes> with_row = {{-1, 5}, {5}};
  const std::vector<Sizes> with_rows = {{-1, 5}, {5}, {5}};
  const std::vector<Sizes> table = {{5, 4}};
  Tally tally;
  // clang-format off
  SAME(with_row, a + b);
  SAME(with_row, a - b);
  SAME(with_row, a * b);
  SAME(with_row, a / b);
  SAME(with_row, pow(a, b));
  SAME(with_row, maximum(a, b));
  SAME(with_row, minimum(a, b));
  SAME(with_row, a == b);
  SAME(with_row, a != b);
  SAME(with_row, a < b);
  SAME(with_row, a >= b);
  SAME(with_row, where(a > 0, a, b));
  SAME(with_row, a.masked_fill(b > 0, 2));
  SAME(with_row, matmul(a, b));
  SAME(with_row, cat(std::vector{a, b.unsqueeze(0)}));
  SAME(one, neg(a));
  SAME(one, abs(a));
  SAME(one, sign(a));
  SAME(one, floor(a));
  SAME(one, ceil(a));
  SAME(one, square(a));
  SAME(one, reciprocal(a));
  SAME(one, sqrt(a));
  SAME(one, rsqrt(a));
  SAME(one, exp(a));
  SAME(one, expm1(a));
  SAME(one, log(a));
  SAME(one, log1p(a));
  SAME(one, sin(a));
  SAME(one, cos(a));
  SAME(one, erf(a));
  SAME(one, relu(a));
  SAME(one, leaky_relu(a));
  SAME(one, elu(a), Unlike::kInGradients);
  SAME(one, gelu(a));
  SAME(one, silu(a));
  SAME(one, softplus(a));
  SAME(one, tanh(a));
  SAME(one, sigmoid(a));
  SAME(one, log_sigmoid(a));
  SAME(one, isnan(a));
  SAME(one, isinf(a));
  SAME(one, isfinite(a));
  SAME(one, gelu(a, "tanh"));
  SAME(one, a.pow(3));
  SAME(one, a.pow(2.5));
  SAME(one, a.clamp(-1, 1));
  SAME(one, a.clamp_min(0));
  SAME(one, a.sum());
  SAME(one, a.sum(0));
  SAME(one, a.mean(0));
  SAME(one, a.prod(0), Unlike::kInGradients);
  SAME(one, a.prod(1), Unlike::kInGradients);
  SAME(one, a.var(1, true, false));
  SAME(one, a.std(1, false, false));
  SAME(one, a.var({0}, true, true));
  SAME(one, a.norm());
  SAME(one, a.norm(1, {1}));
  SAME(one, a.norm(3, {0}), Unlike::kInGradients);
  SAME(one, a.norm(HUGE_VAL, {1}), Unlike::kInGradients);
  SAME(one, a.amax(0));
  SAME(one, a.amin(1));
  SAME(one, a.argmax(1));
  SAME(one, a.argmin(0));
  SAME(one, a.any(0));
  SAME(one, a.all(0));
  SAME(one, std::get<0>(a.max(1)));
  SAME(one, a.logsumexp(0));
  SAME(one, a.cumsum(1));
  SAME(one, std::get<0>(a.topk(2)).detach());
  SAME(one, softmax(a, 1));
  SAME(one, log_softmax(a, 0));
  SAME(one, a.reshape({5, -1}));
  SAME(one, a.permute({1, 0}));
  SAME(one, a.slice(1, 1, 9, 2));
  SAME(one, a.unsqueeze(1).expand({-1, 2, -1}));
  SAME(one, a.split(2, 1)[1]);
  SAME(one, stack(a.unbind(1)));
  SAME(one, a.tril());
  SAME(one, a.triu(1));
  SAME(one, a.diagonal(1));
  SAME(one, diag(a.sum(0), 1));
  SAME(one, a.index_select(1, ids));
  SAME(one, a.gather(1, ids.expand_as(a)));
  LIKE(one, std::get<0>(a.sort(1, true)), std::get<0>(a.sort(std::optional(true), 1, true)));
  SAME(pair, matmul(a, b.t()));
  SAME(pair, matmul(a.unsqueeze(2), b.unsqueeze(1)));
  SAME(pair, linear(a, b, b.sum(1)));
  SAME(pair, a.index_add(1, ids, b));
  SAME(pair, a.scatter_add(1, ids.expand_as(b), b));
  SAME(pair, a.scatter_reduce(1, ids.expand_as(b), b, "mean"));
  SAME(pair, a.scatter_reduce(1, ids.expand_as(b), b, "prod"), Unlike::kInGradients);
  SAME(pair, a.scatter_reduce(1, ids.expand_as(b), b, "amax"), Unlike::kInGradients);
  SAME(pair, a.scatter_reduce(1, ids.expand_as(b), b, "amin"), Unlike::kInGradients);
  SAME(pair, mse_loss(a, b));
  SAME(pair, l1_loss(a, b));
  SAME(pair, huber_loss(a, b));
  SAME(pair, smooth_l1_loss(a, b));
  SAME(pair, kl_div(a, b.detach().tanh().abs()));
  SAME(pair, binary_cross_entropy(a.sigmoid(), b.detach().sigmoid()));
  SAME(pair, binary_cross_entropy_with_logits(a, b));
  SAME(with_rows, layer_norm(a, {5}, b, c), Unlike::kInGradients);
  LIKE(with_rows, batch_norm(a, b, c, {}, {}, true), batch_norm(a, b, c, {}, {}, true, 0.1, 1e-5, false), Unlike::kInValues);
  SAME(table, nll_loss(a, ids));
  LIKE(table, cross_entropy(a, ids), cross_entropy_loss(a, ids));
  LIKE(table, cross_entropy(a, ids, {.ignore_index = 0, .label_smoothing = 0.1}), cross_entropy_loss(a, ids, {}, at::Reduction::Mean, 0, 0.1));
  SAME(table, embedding(a, ids, 1));
  LIKE(table, embedding_bag(a, ids.unsqueeze(0), {}, {.mode = lc::Reduce::kSum}), F::embedding_bag(ids.unsqueeze(0), a, F::EmbeddingBagFuncOptions().mode(torch::kSum)));
  LIKE(table, embedding_bag(a, ids.unsqueeze(0), {}, {.mode = lc::Reduce::kMean}), F::embedding_bag(ids.unsqueeze(0), a, F::EmbeddingBagFuncOptions().mode(torch::kMean)));
  LIKE(table, embedding_bag(a.masked_fill(a.isnan(), 0), ids.unsqueeze(0), {}, {.mode = lc::Reduce::kMax}), F::embedding_bag(ids.unsqueeze(0), a.masked_fill(a.isnan(), 0), F::EmbeddingBagFuncOptions().mode(torch::kMax)));
  // clang-format on
  compare_optimizers(tally);
  std::cout << tally.operations << " operations, " << tally.trials << " trials, " << tally.failures
            << " differences\n";
  return tally.failures > 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
