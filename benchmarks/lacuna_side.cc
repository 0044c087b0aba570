#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "benchmarks/side.h"

namespace bench {

void use_threads(int count) { fw::set_num_threads(count); }
void finish_work(fw::Device device) { fw::cuda::synchronize(device); }

Optimizer sgd(const std::vector<Tensor>& parameters, double rate) {
  return std::make_shared<fw::optim::SGD>(parameters, fw::optim::SGDOptions{.lr = rate});
}

Optimizer adagrad(const std::vector<Tensor>& parameters, double rate) {
  return std::make_shared<fw::optim::Adagrad>(parameters, fw::optim::AdagradOptions{.lr = rate});
}

Optimizer adam(const std::vector<Tensor>& parameters, double rate) {
  return std::make_shared<fw::optim::Adam>(parameters, fw::optim::AdamOptions{.lr = rate});
}

Optimizer row_wise_adagrad(const std::vector<Tensor>& tables, double rate) {
  return std::make_shared<fw::optim::Adagrad>(
      tables, fw::optim::AdagradOptions{.lr = rate, .row_wise = true});
}

Optimizer adamw(const std::vector<Tensor>& tables, double rate) {
  return std::make_shared<fw::optim::AdamW>(tables, fw::optim::AdamWOptions{.lr = rate});
}

Optimizer lazy_adam(const std::vector<Tensor>& tables, double rate) {
  return std::make_shared<fw::optim::LazyAdam>(tables, fw::optim::LazyAdamOptions{.lr = rate});
}

Tensor look_up(const Tensor& table, const Tensor& ids) { return fw::embedding(table, ids); }

Tensor sum_bags(const Tensor& table, const Tensor& ids, const Tensor& offsets) {
  return fw::embedding_bag(table, ids, offsets, {.mode = fw::Reduce::kSum});
}

std::function<Tensor(const std::vector<Tensor>&)> side_by_side(const std::vector<Tensor>& tables) {
  const auto collection = std::make_shared<fw::nn::EmbeddingBagCollection>(
      std::vector<fw::nn::TableShape>(tables.size(), {1, 1}));
  for (size_t i = 0; i < tables.size(); ++i) collection->table(i).weight = tables[i];
  return [collection](const std::vector<Tensor>& ids) { return collection->forward(ids); };
}

Tensor build_csr(const Tensor& indices, const Tensor& values, int64_t size) {
  Tensor matrix = fw::sparse_coo_tensor(indices, values, {size, size}).to_sparse_csr();
  matrix.crow_indices();  // which would otherwise be built on first use
  return matrix;
}

Product features_times(const Tensor& offsets, const Tensor& columns, const Tensor& values,
                       int64_t width) {
  const Tensor batch =
      fw::sparse_csr_tensor(offsets, columns, values, {offsets.numel() - 1, width});
  return [batch](const Tensor& table) { return fw::matmul(batch, table); };
}

Product graph_times(const Tensor& graph, bool learned, Form /*form*/) {
  return [a = graph.detach().requires_grad_(learned)](const Tensor& x) {
    a.mutable_grad().reset();
    return fw::matmul(a, x);
  };
}

std::function<Tensor(const Tensor&, const Tensor&, const Tensor&)> attention_on(
    const Tensor& graph) {
  return [mask = attention_mask(graph)](const Tensor& q, const Tensor& k, const Tensor& v) {
    return fw::scaled_dot_product_attention(q, k, v, mask, {.scale = 1});
  };
}

Tensor attention_mask(const Tensor& csr) { return fw::ones_like(csr, fw::kBool); }

Tensor with_autocast(fw::Device /*device*/, fw::ScalarType dtype,
                     const std::function<Tensor()>& loss) {
  const fw::AutocastGuard precision(dtype);
  return loss();
}

Tensor class_loss(const Tensor& logits, const Tensor& labels) {
  return fw::cross_entropy(logits, labels);
}

std::function<Tensor(const Tensor&)> sampler_on(const Tensor& graph,
                                                const std::vector<int64_t>& fanouts) {
  return [sampler = fw::data::NeighborSampler(graph, fanouts)](const Tensor& seeds) {
    return sampler.sample(seeds).nodes;
  };
}

Tensor pruned_weight(const Tensor& dense) { return dense.to_sparse_csr(); }

Tensor solve(const Tensor& a, const Tensor& b, bool positive_definite) {
  return fw::solve(a, b, {.positive_definite = positive_definite});
}

void save(const Tensor& x, const std::string& path) { fw::io::save(path, {{"x", x}}); }
Tensor load(const std::string& path) { return fw::io::load(path).at("x"); }

Tensor canonical(const Tensor& x) { return x; }

Product bag_maximum(const Tensor& graph) {
  return [ids = graph.col_indices(), offsets = graph.crow_indices()](const Tensor& table) {
    return fw::embedding_bag(table, ids, offsets,
                             {.mode = fw::Reduce::kMax, .include_last_offset = true});
  };
}

}  // namespace bench
