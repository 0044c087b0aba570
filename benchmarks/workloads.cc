// Whole steps as a user writes them, once for both sides.

#include "benchmarks/workloads.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

namespace bench {
namespace {

using MakeOptimizer = Optimizer (*)(const std::vector<Tensor>& parameters, double rate);

Step training(Optimizer optimizer, Step loss_of) {
  return [optimizer = std::move(optimizer), loss_of = std::move(loss_of)](int i) {
    optimizer->zero_grad();
    const Tensor loss = loss_of(i);
    loss.backward();
    optimizer->step();
    return loss.detach();
  };
}

// Fresh ids for each step, one row each.
Tensor ids_by_step(const Setting& s, int64_t count, int64_t bound) {
  return s.inputs.skewed_ids(s.steps * count, bound).view({s.steps, count});
}

Step chain(const Setting& s) {
  const Tensor start = s.inputs.reals(s.scaled(8));
  const Tensor w = s.inputs.parameter(start.sizes(), 1);
  const Tensor b = s.inputs.parameter(start.sizes(), 1);
  return training(sgd({w, b}, 0.01), [=](int) {
    Tensor h = start;
    for (int i = 0; i < 1000; ++i) h = fw::tanh(h * w + b);
    return h.sum();
  });
}

Step mlp(const Setting& s, int64_t batch, std::vector<int64_t> widths,
         fw::ScalarType products = fw::kFloat) {
  for (int64_t& width : widths) width = s.wide(width);
  const Tensor x = s.inputs.reals({s.scaled(batch), widths.front()});
  const Tensor labels = s.inputs.uniform_ids(x.size(0), widths.back());
  std::vector<Tensor> layers;
  for (size_t i = 1; i < widths.size(); ++i) {
    const double bound = 1 / std::sqrt(static_cast<double>(widths[i - 1]));
    layers.push_back(s.inputs.parameter({widths[i], widths[i - 1]}, bound));
    layers.push_back(s.inputs.parameter(widths[i], bound));
  }
  return training(adam(layers, 1e-3), [=](int) {
    return with_autocast(x.device(), products, [&] {
      Tensor h = fw::linear(x, layers[0], layers[1]);
      for (size_t i = 2; i < layers.size(); i += 2)
        h = fw::linear(h.relu(), layers[i], layers[i + 1]);
      return class_loss(h, labels);
    });
  });
}

template <MakeOptimizer kOptimizer>
Step bags(const Setting& s) {
  const int64_t count = s.scaled(2048);
  const Tensor table = s.inputs.parameter({s.rows(1'000'000), s.wide(64)}, 0.1);
  const Tensor ids = ids_by_step(s, count * 20, table.size(0));
  const Tensor offsets = s.inputs.multiples(count, 20);
  const Tensor target = s.inputs.reals({count, s.wide(64)});
  return training(kOptimizer({table}, 0.01),
                  [=](int i) { return fw::mse_loss(sum_bags(table, ids[i], offsets), target); });
}

template <MakeOptimizer kOptimizer>
Step factorize(const Setting& s) {
  const Tensor users = s.inputs.parameter({s.rows(500'000), s.wide(64)}, 0.1);
  const Tensor items = s.inputs.parameter({s.rows(200'000), s.wide(64)}, 0.1);
  const Tensor user_ids = ids_by_step(s, s.scaled(8192), users.size(0));
  const Tensor chosen = ids_by_step(s, s.scaled(8192), items.size(0));
  const Tensor others = ids_by_step(s, s.scaled(8192), items.size(0));
  return training(kOptimizer({users, items}, 0.01), [=](int i) {
    const Tensor preference = look_up(items, chosen[i]) - look_up(items, others[i]);
    return -fw::log_sigmoid((look_up(users, user_ids[i]) * preference).sum(1)).mean();
  });
}

Step dlrm(const Setting& s) {
  // Like the 26 tables of Criteo's click logs, capped at a million rows.
  constexpr std::array kRows = {1460,   583,       1'000'000, 1'000'000, 305,       24,   12'517,
                                633,    3,         93'145,    5683,      1'000'000, 3194, 27,
                                14'992, 1'000'000, 10,        5652,      2173,      4,    1'000'000,
                                18,     15,        286'181,   105,       142'572};
  std::vector<Tensor> tables;
  std::vector<Tensor> ids;
  for (const int rows : kRows) {
    tables.push_back(s.inputs.parameter({std::max<int64_t>(s.rows(rows), 1), s.wide(64)}, 0.1));
    ids.push_back(ids_by_step(s, s.scaled(2048), tables.back().size(0)));
  }
  const Tensor target = s.inputs.reals({s.scaled(2048), std::ssize(kRows) * s.wide(64)});
  const auto look_up_all = side_by_side(tables);
  return training(row_wise_adagrad(tables, 0.01), [=](int i) {
    std::vector<Tensor> batch(tables.size());
    for (size_t k = 0; k < tables.size(); ++k) batch[k] = ids[k][i];
    return fw::mse_loss(look_up_all(batch), target);
  });
}

Step tied(const Setting& s) {
  const int64_t uses = Setting::times(64, s.variation.uses);
  const Tensor table = s.inputs.parameter({s.rows(50'000), s.wide(64)}, 0.1);
  const Tensor ids = ids_by_step(s, uses * s.scaled(512), table.size(0));
  const Tensor queries = s.inputs.reals({8, s.wide(64)});
  return training(sgd({table}, 0.01), [=](int i) {
    const Tensor lookups = ids[i].view({uses, -1});
    Tensor h = look_up(table, lookups[0]);
    for (int64_t k = 1; k < uses; ++k) h = h + look_up(table, lookups[k]);
    return h.square().mean() + fw::linear(queries, table).square().mean();
  });
}

Step logistic(const Setting& s) {
  const int64_t rows = s.scaled(1024);
  const Tensor weights = s.inputs.parameter({s.rows(4'000'000), 1}, 0.1);
  const Tensor offsets = s.inputs.multiples(rows + 1, 40);
  std::vector<Product> batches;
  for (int i = 0; i < s.steps; ++i) {
    const Tensor columns = s.inputs.skewed_ids(rows * 40, weights.size(0));
    batches.push_back(features_times(offsets, columns, s.inputs.reals(rows * 40), weights.size(0)));
  }
  const Tensor labels = s.inputs.uniform_ids(rows, 2).to(fw::kFloat).view({rows, 1});
  return training(adagrad({weights}, 0.01), [=](int i) mutable {
    return fw::binary_cross_entropy_with_logits(std::exchange(batches[i], {})(weights), labels);
  });
}

template <Form kForm>
Step spmm(const Setting& s) {
  const int64_t nodes = s.scaled(100'000);
  const Product multiply = graph_times(s.inputs.graph(nodes, 15 * nodes), true, kForm);
  const Tensor x = s.inputs.parameter({nodes, s.wide(64)}, 1);
  const Tensor gradient = s.inputs.reals({nodes, s.wide(64)});
  return [=](int) {
    x.mutable_grad().reset();
    multiply(x).backward(gradient);
    return x.grad();
  };
}

template <Form kForm>
Step gcn(const Setting& s) {
  const int64_t nodes = s.scaled(100'000);
  const Product propagate = graph_times(s.inputs.graph(nodes, 15 * nodes), false, kForm);
  const Tensor features = s.inputs.reals({nodes, s.wide(128)});
  const Tensor labels = s.inputs.uniform_ids(nodes, s.wide(40));
  const Tensor first = s.inputs.parameter({s.wide(128), s.wide(64)}, 0.1);
  const Tensor second = s.inputs.parameter({s.wide(64), s.wide(40)}, 0.1);
  return training(adam({first, second}, 0.01), [=](int) {
    const Tensor hidden = propagate(features.matmul(first)).relu();
    return class_loss(propagate(hidden.matmul(second)), labels);
  });
}

Step attention(const Setting& s) {
  const int64_t nodes = s.scaled(50'000);
  const auto attend = attention_on(s.inputs.graph(nodes, 16 * nodes));
  const Tensor q = s.inputs.parameter({nodes, s.wide(32)}, 1);
  const Tensor k = s.inputs.parameter({nodes, s.wide(32)}, 1);
  const Tensor v = s.inputs.parameter({nodes, s.wide(32)}, 1);
  const Tensor target = s.inputs.reals({nodes, s.wide(32)});
  return training(sgd({q, k, v}, 100), [=](int) { return fw::mse_loss(attend(q, k, v), target); });
}

// Each token sees the 256 around it and the first four, which see every token.
Step window(const Setting& s) {
  constexpr int64_t kGlobal = 4;
  const int64_t tokens = s.scaled(16'384);
  std::vector<int64_t> places;
  for (int64_t query = 0; query < tokens; ++query) {
    const int64_t first = query < kGlobal ? kGlobal : std::max(query - 128, kGlobal);
    const int64_t end = query < kGlobal ? tokens : std::min(query + 128, tokens);
    for (int64_t key = 0; key < end; key = key == kGlobal - 1 ? first : key + 1)
      places.insert(places.end(), {query, key});
  }
  std::vector<Tensor> x(4);
  for (Tensor& each : x) each = s.inputs.parameter({1, 2, tokens, s.wide(64)}, 1);
  const Tensor entries = fw::tensor(places).view({-1, 2}).t().to(x[0].device());
  const Tensor mask =
      attention_mask(build_csr(entries, fw::ones_like(entries[0]).to(fw::kFloat), tokens));
  return [=](int) {
    for (const Tensor& each : x) each.mutable_grad().reset();
    fw::scaled_dot_product_attention(x[0], x[1], x[2], mask).backward(x[3].detach());
    return x[0].grad();
  };
}

// In place of a loss, a step gives the nodes that it reached.
Step sample(const Setting& s) {
  const int64_t nodes = s.scaled(100'000);
  const auto draw = sampler_on(s.inputs.graph(nodes, 15 * nodes), {15, 10});
  std::vector<Tensor> seeds(s.steps);
  for (Tensor& batch : seeds) batch = fw::randperm(nodes).slice(0, 0, 1024).clone();
  return [=](int i) { return draw(seeds[i]); };
}

Step build(const Setting& s) {
  const int64_t size = s.scaled(100'000);
  const Tensor entries = s.inputs.skewed_entries(40 * size, size);
  const Tensor values = s.inputs.reals(40 * size);
  return [=](int) { return build_csr(entries, values, size).values(); };
}

// A linear layer with both gradients. Its weight is dense if none of it is pruned.
Step pruned(const Setting& s, double zeros, int64_t block) {
  const Tensor dense = s.inputs.pruned_matrix(s.wide(768), s.wide(3072), zeros, block);
  const Tensor weight = (zeros > 0 ? pruned_weight(dense) : dense).detach().requires_grad_();
  const Tensor x = s.inputs.parameter({s.scaled(8), 64, dense.size(1)}, 1);
  const Tensor gradient = s.inputs.reals({s.scaled(8), 64, dense.size(0)});
  return [=](int) {
    weight.mutable_grad().reset();
    x.mutable_grad().reset();
    fw::linear(x, weight).backward(gradient);
    return x.grad();
  };
}

// The 7-point Laplacian on a cube of points, in double.
Tensor laplacian(int64_t side) {
  const int64_t points = side * side * side;
  std::vector<int64_t> places;
  for (int64_t point = 0; point < points; ++point) places.insert(places.end(), {point, point});
  for (const int64_t stride : {int64_t{1}, side, side * side}) {
    for (int64_t point = 0; point < points; ++point) {
      if (point / stride % side > 0)
        places.insert(places.end(), {point, point - stride, point - stride, point});
    }
  }
  const Tensor entries = fw::tensor(places).view({-1, 2}).t();
  return build_csr(entries, (entries[0] == entries[1]).to(fw::kDouble) * 7 - 1, points);
}

template <bool kPositiveDefinite>
Step direct_solve(const Setting& s) {
  const Tensor a = laplacian(Setting::times(40, std::cbrt(s.variation.batch)));
  const Tensor b = s.inputs.reals(a.size(0)).to(fw::kDouble);
  return [=](int) { return bench::solve(a, b, kPositiveDefinite); };
}

constexpr std::array<Workload, 27> kWorkloads = {{
    {"chain", 100, chain},
    {"mlp_small", 5000, [](const Setting& s) { return mlp(s, 32, {64, 128, 10}); }},
    {"mlp_large", 30, [](const Setting& s) { return mlp(s, 512, {784, 1024, 1024, 10}); }},
    {"mlp_bf16", 30,
     [](const Setting& s) { return mlp(s, 512, {784, 1024, 1024, 10}, fw::kBFloat16); }},
    {"bags", 60, bags<adagrad>},
    {"bags_row_wise", 60, bags<row_wise_adagrad>},
    {"adamw", 400, bags<adamw>},
    {"lazy_adam", 400, bags<lazy_adam>},
    {"factorize", 60, factorize<adagrad>},
    {"factorize_row_wise", 60, factorize<row_wise_adagrad>},
    {"dlrm", 60, dlrm},
    {"tied", 60, tied},
    {"logistic", 60, logistic},
    {"spmm", 15, spmm<Form::kPlain>},
    {"spmm_expert", 15, spmm<Form::kExpert>},
    {"gcn", 12, gcn<Form::kPlain>},
    {"gcn_expert", 12, gcn<Form::kExpert>},
    {"sample", 100, sample},
    {"attention", 15, attention},
    {"window", 6, window},
    {"build", 8, build},
    {"pruned", 30, [](const Setting& s) { return pruned(s, 0.9, 1); }},
    {"pruned_blocks", 30, [](const Setting& s) { return pruned(s, 0.9, 16); }},
    {"pruned_70", 30, [](const Setting& s) { return pruned(s, 0.7, 1); }},
    {"unpruned", 30, [](const Setting& s) { return pruned(s, 0, 1); }},
    {"cholesky", 1, direct_solve<true>},
    {"lu", 1, direct_solve<false>},
}};

}  // namespace

std::span<const Workload> all_workloads() { return kWorkloads; }

}  // namespace bench
