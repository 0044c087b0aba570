#include "tests/safety/models.h"

#include <utility>

#include "tests/support/samples.h"

namespace lacuna {
namespace {

using autograd::variable_list;

Tensor parameter(IntArrayRef sizes) { return randn(sizes, dtype(kDouble).requires_grad(true)); }

struct Cube : autograd::Function<Cube> {
  static Tensor forward(autograd::AutogradContext* ctx, const Tensor& x) {
    ctx->save_for_backward({x});
    return x * x * x;
  }
  static variable_list backward(autograd::AutogradContext* ctx, const variable_list& grads) {
    return {grads[0] * 3 * ctx->get_saved_variables()[0].square()};
  }
};

template <class Optimizer, class Options>
Training train(std::vector<Tensor> parameters, const Options& options,
               std::function<Tensor()> loss) {
  auto optimizer = std::make_shared<Optimizer>(parameters, options);
  return {std::move(parameters), std::move(loss), std::move(optimizer)};
}

Training perceptron() {
  const Tensor x = randn({6, 5}, kDouble);
  const Tensor labels = randint(3, 6);
  const std::vector p = {parameter({4, 5}), parameter(4), parameter({3, 4})};
  p[1].register_hook([](const Tensor& grad) { return grad * 2; });
  return train<optim::Adam>(p, optim::AdamOptions(), [=] {
    return cross_entropy(linear(layer_norm(linear(x, p[0], p[1]), 4, p[1], p[1]).relu(), p[2]),
                         labels);
  });
}

Training recommender() {
  const int64_t rows =
      kIsSanitized ? 40 : 3000;  // enough for the cache of large blocks, if there is one
  const Tensor ids = randint(rows, {3, 8});
  const std::vector p = {parameter({rows, 4}), parameter({rows, 4})};
  return train<optim::Adagrad>(p, optim::AdagradOptions{.row_wise = true}, [=] {
    const Tensor user = embedding_bag(p[0], ids.t());
    const Tensor tied = linear(user, p[0]).mean();
    return tied -
           log_sigmoid((user * (embedding(p[1], ids[0]) - embedding(p[1], ids[1]))).sum(1)).mean();
  });
}

Training graph_network() {
  const std::vector p = {skewed_matrix(9, 9, 40).to_sparse_csr().requires_grad_(),
                         parameter({9, 3})};
  return train<optim::LazyAdam>(p, optim::LazyAdamOptions(), [=] {
    const Tensor attention = softmax(sampled_matmul(p[0], p[1], p[1].t()) + p[0].t(), 1);
    return mse_loss(matmul(attention, p[1]), aggregate(matmul(p[0], p[0]), p[1], Reduce::kMax));
  });
}

Training linear_systems() {
  const std::vector p = {(skewed_matrix(6, 6, 14) + 9 * sparse_eye(6, kDouble)).requires_grad_(),
                         parameter(6)};
  return train<optim::SGD>(p, optim::SGDOptions{.momentum = 0.9}, [=] {
    const Tensor a = p[0].cpu();
    const Tensor x = solve(a, solve(a + a.t(), p[1].cpu(), {.positive_definite = true}));
    return solve_triangular(p[0], x.to(p[0].device())).square().sum();
  });
}

Training pruned_transformer() {
  const Tensor x = randn({2, 7, 8}, kDouble);
  const Tensor mask = skewed_matrix(7, 7, 20);
  const std::vector p = {skewed_matrix(8, 8, 30).to_sparse_csr().requires_grad_(), parameter(8)};
  return train<optim::SGD>(p, optim::SGDOptions(), [=] {
    const Tensor h = rms_norm(linear(x, p[0]), 8, p[1]);
    return (scaled_dot_product_attention(h, h, x, mask) * x).sum();
  });
}

// A gradient penalty through a checkpoint and a user's function, of a parameter that has many
// dimensions and is not contiguous.
Training second_order() {
  const std::vector p = {scattered(randn({2, 1, 2, 2, 2}, kDouble)).detach().requires_grad_(),
                         parameter(2)};
  return train<optim::RMSprop>(p, optim::RMSpropOptions(), [=] {
    const Tensor y = autograd::checkpoint(
                         [](const variable_list& x) { return Cube::apply(x[0].tanh() * x[1]); }, p)
                         .sum();
    return y + autograd::grad({y}, {p[1]}, {}, true, true)[0].square().sum();
  });
}

}  // namespace

std::vector<Numbers> Training::weights() const {
  std::vector<Numbers> all;
  all.reserve(parameters.size());
  for (const Tensor& p : parameters) all.push_back(numbers(p));
  return all;
}

std::vector<Numbers> Training::gradients() const {
  std::vector<Numbers> all;
  all.reserve(parameters.size());
  for (const Tensor& p : parameters)
    all.push_back(p.grad().defined() ? numbers(p.grad()) : Numbers());
  return all;
}

Training Model::start() const {
  manual_seed(5);
  return make();
}

std::vector<Model> all_models() {
  return {{"perceptron", perceptron},
          {"recommender", recommender},
          {"graph_network", graph_network},
          {"linear_systems", linear_systems},
          {"pruned_transformer", pruned_transformer},
          {"second_order", second_order}};
}

}  // namespace lacuna
