#include <ATen/autocast_mode.h>
#include <fcntl.h>
#include <unistd.h>

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "benchmarks/side.h"

namespace bench {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

// libtorch's fastest sparse product. The offsets end with the number of entries.
Tensor weighted_bags(const Tensor& table, const Tensor& ids, const Tensor& offsets,
                     const Tensor& weights, bool sparse_gradient = false) {
  return std::get<0>(
      torch::embedding_bag(table, ids, offsets, false, 0, sparse_gradient, weights, true));
}

Tensor rows_of(const Tensor& graph) { return graph.to_sparse().indices()[0]; }

// A graph with its transpose, made once.
struct Expert {
  explicit Expert(const Tensor& graph)
      : pattern(graph),
        order(graph.col_indices().argsort(/*stable=*/true, 0, false)),
        transposed_columns(rows_of(graph).index_select(0, order)),
        transposed_offsets(graph.to_sparse_csc().ccol_indices()),
        transposed_values(graph.values().index_select(0, order)) {}

  Tensor pattern;
  Tensor order;
  Tensor transposed_columns;
  Tensor transposed_offsets;
  Tensor transposed_values;
};

struct ExpertProduct : torch::autograd::Function<ExpertProduct> {
  static Tensor forward(AutogradContext* ctx, const Tensor& values, const Tensor& x,
                        const Expert* graph) {
    ctx->save_for_backward({values, x});
    ctx->saved_data["graph"] = reinterpret_cast<int64_t>(graph);
    return weighted_bags(x.detach(), graph->pattern.col_indices(), graph->pattern.crow_indices(),
                         values.detach());
  }

  static variable_list backward(AutogradContext* ctx, variable_list grads) {
    const auto& graph = *std::bit_cast<const Expert*>(ctx->saved_data["graph"].toInt());
    const variable_list saved = ctx->get_saved_variables();
    const Tensor g = grads[0].contiguous();
    const bool learned = ctx->needs_input_grad(0);
    const Tensor weights =
        learned ? saved[0].index_select(0, graph.order) : graph.transposed_values;
    return {learned ? torch::sparse_sampled_addmm(graph.pattern, g, saved[1].t(), 0).values()
                    : Tensor(),
            weighted_bags(g, graph.transposed_columns, graph.transposed_offsets, weights),
            Tensor()};
  }
};

// libtorch has no row-wise Adagrad, so this is its sparse Adagrad with one sum for each row.
class RowWiseAdagrad : public torch::optim::Optimizer {
 public:
  RowWiseAdagrad(const std::vector<Tensor>& tables, double rate)
      : Optimizer(tables, std::make_unique<torch::optim::AdagradOptions>(rate)) {
    for (const Tensor& table : tables) sums_.push_back(table.new_zeros(table.size(0)));
  }

  Tensor step(LossClosure /*closure*/) override {
    const torch::NoGradGuard no_grad;
    for (size_t i = 0; i < sums_.size(); ++i) {
      const Tensor& table = param_groups_[0].params()[i];
      const Tensor grad = table.grad().coalesce();
      const Tensor rows = grad.indices()[0];
      sums_[i].index_add_(0, rows, grad.values().square().mean(1));
      grad.values().div_(sums_[i].index_select(0, rows).sqrt_().add_(1e-10).unsqueeze(1));
      table.add_(grad, -defaults_->get_lr());
    }
    return {};
  }

 private:
  std::vector<Tensor> sums_;
};

// The kernel of Python's AdamW(fused=True), which the C++ optimizer does not use. It needs dense
// gradients, so these are kept between steps, and only the rows that were used are cleared.
class FusedAdamW : public torch::optim::Optimizer {
 public:
  FusedAdamW(const std::vector<Tensor>& tables, double rate)
      : Optimizer(tables, std::make_unique<torch::optim::AdamWOptions>(rate)),
        steps_(tables[0].new_zeros({})) {
    for (const Tensor& table : tables)
      states_.push_back({zeros_like(table), zeros_like(table), zeros_like(table)});
  }

  Tensor step(LossClosure /*closure*/) override {
    const torch::NoGradGuard no_grad;
    steps_ += 1;
    for (size_t i = 0; i < states_.size(); ++i) {
      const Tensor& table = param_groups_[0].params()[i];
      const auto& [grad, mean, mean_square] = states_[i];
      grad.add_(table.grad());
      torch::_fused_adamw_(table, grad, mean, mean_square, {}, steps_, defaults_->get_lr(), 0.9,
                           0.999, /*weight_decay=*/0.01, /*eps=*/1e-8, /*amsgrad=*/false,
                           /*maximize=*/false);
      grad.index_fill_(0, table.grad()._indices()[0], 0);
    }
    return {};
  }

 private:
  struct State {
    Tensor grad;
    Tensor mean;
    Tensor mean_square;
  };

  Tensor steps_;
  std::vector<State> states_;
};

// Python's SparseAdam, which the C++ library lacks, with eps where Adam has it.
class LazyAdam : public torch::optim::Optimizer {
 public:
  LazyAdam(const std::vector<Tensor>& tables, double rate)
      : Optimizer(tables, std::make_unique<torch::optim::AdamOptions>(rate)) {
    for (const Tensor& table : tables) moments_.emplace_back(zeros_like(table), zeros_like(table));
  }

  Tensor step(LossClosure /*closure*/) override {
    const torch::NoGradGuard no_grad;
    ++steps_;
    for (size_t i = 0; i < moments_.size(); ++i) {
      const Tensor& table = param_groups_[0].params()[i];
      const Tensor grad = table.grad().coalesce();
      const Tensor rows = grad.indices()[0];
      const Tensor mean = moments_[i].first.index_select(0, rows).lerp_(grad.values(), 0.1);
      const Tensor square =
          moments_[i].second.index_select(0, rows).lerp_(grad.values().square(), 0.001);
      moments_[i].first.index_copy_(0, rows, mean);
      moments_[i].second.index_copy_(0, rows, square);
      mean.div_(square.div_(1 - std::pow(0.999, steps_)).sqrt_().add_(1e-8));
      table.index_add_(0, rows, mean, -defaults_->get_lr() / (1 - std::pow(0.9, steps_)));
    }
    return {};
  }

 private:
  int steps_ = 0;
  std::vector<std::pair<Tensor, Tensor>> moments_;
};

}  // namespace

void use_threads(int count) { torch::set_num_threads(count); }

void finish_work(torch::Device device) {
  if (device.is_cuda()) torch::cuda::synchronize(device.index());
}

Optimizer sgd(const std::vector<Tensor>& parameters, double rate) {
  return std::make_shared<torch::optim::SGD>(parameters, rate);
}

Optimizer adagrad(const std::vector<Tensor>& parameters, double rate) {
  return std::make_shared<torch::optim::Adagrad>(parameters, rate);
}

Optimizer adam(const std::vector<Tensor>& parameters, double rate) {
  return std::make_shared<torch::optim::Adam>(parameters, rate);
}

Optimizer row_wise_adagrad(const std::vector<Tensor>& tables, double rate) {
  return std::make_shared<RowWiseAdagrad>(tables, rate);
}

Optimizer adamw(const std::vector<Tensor>& tables, double rate) {
  return std::make_shared<FusedAdamW>(tables, rate);
}

Optimizer lazy_adam(const std::vector<Tensor>& tables, double rate) {
  return std::make_shared<LazyAdam>(tables, rate);
}

Tensor look_up(const Tensor& table, const Tensor& ids) {
  return torch::embedding(table, ids, -1, false, /*sparse=*/true);
}

Tensor sum_bags(const Tensor& table, const Tensor& ids, const Tensor& offsets) {
  return std::get<0>(torch::embedding_bag(table, ids, offsets, false, 0, /*sparse=*/true));
}

std::function<Tensor(const std::vector<Tensor>&)> side_by_side(const std::vector<Tensor>& tables) {
  return [tables](const std::vector<Tensor>& ids) {
    std::vector<Tensor> features(tables.size());
    for (size_t k = 0; k < tables.size(); ++k) features[k] = look_up(tables[k], ids[k]);
    return torch::cat(features, 1);
  };
}

Tensor build_csr(const Tensor& indices, const Tensor& values, int64_t size) {
  return torch::sparse_coo_tensor(indices, values, {size, size}).coalesce().to_sparse_csr();
}

Product features_times(const Tensor& offsets, const Tensor& columns, const Tensor& values,
                       int64_t /*width*/) {
  return [=](const Tensor& table) { return weighted_bags(table, columns, offsets, values, true); };
}

Product graph_times(const Tensor& graph, bool learned, Form form) {
  if (form == Form::kExpert) {
    return [expert = std::make_shared<Expert>(graph),
            values = graph.values().clone().requires_grad_(learned)](const Tensor& x) {
      values.mutable_grad().reset();
      return ExpertProduct::apply(values, x, expert.get());
    };
  }
  return [a = graph.detach().requires_grad_(learned)](const Tensor& x) {
    a.mutable_grad().reset();
    // The form with a reduction is the fastest, and exists only for the CPU.
    return x.is_cpu() ? torch::_sparse_mm(a, x, "sum") : torch::_sparse_mm(a, x);
  };
}

std::function<Tensor(const Tensor&, const Tensor&, const Tensor&)> attention_on(
    const Tensor& graph) {
  return [graph, rows = rows_of(graph)](const Tensor& q, const Tensor& k, const Tensor& v) {
    const Tensor scores = torch::sparse_sampled_addmm(graph, q, k.t(), 0).values();
    const Tensor none = scores.new_zeros(graph.size(0));
    const Tensor largest = none.scatter_reduce(0, rows, scores.detach(), "amax", false);
    const Tensor weights = (scores - largest.index_select(0, rows)).exp();
    const Tensor totals = none.index_add(0, rows, weights);
    return weighted_bags(v, graph.col_indices(), graph.crow_indices(),
                         weights / totals.index_select(0, rows));
  };
}

// The zeros are stored, as torch.nn.utils.prune stores them.
Tensor attention_mask(const Tensor& csr) { return csr.to(fw::kBool).to_dense(); }

Tensor with_autocast(fw::Device device, fw::ScalarType dtype, const std::function<Tensor()>& loss) {
  if (dtype == fw::kFloat) return loss();
  at::autocast::set_autocast_dtype(device.type(), dtype);
  at::autocast::set_autocast_enabled(device.type(), true);
  Tensor result = loss();
  at::autocast::set_autocast_enabled(device.type(), false);
  at::autocast::clear_cache();
  return result;
}

Tensor class_loss(const Tensor& logits, const Tensor& labels) {
  return fw::cross_entropy_loss(logits, labels);
}

std::function<Tensor(const Tensor&)> sampler_on(const Tensor&, const std::vector<int64_t>&) {
  throw std::runtime_error("libtorch has no neighbour sampler");
}

Tensor pruned_weight(const Tensor& dense) { return dense; }

Tensor solve(const Tensor& /*a*/, const Tensor& /*b*/, bool /*positive_definite*/) {
  throw std::runtime_error("libtorch has no sparse solve on the CPU");
}

void save(const Tensor& x, const std::string& path) {
  torch::save(x, path);
  const int file = open(path.c_str(), O_RDONLY);
  fsync(file);
  close(file);
}

Tensor load(const std::string& path) {
  Tensor x;
  torch::load(x, path);
  return x;
}

Tensor canonical(const Tensor& x) { return x.coalesce(); }

// libtorch has no sparse gradient for this mode.
Product bag_maximum(const Tensor& graph) {
  return [ids = graph.col_indices(), offsets = graph.crow_indices()](const Tensor& table) {
    return std::get<0>(torch::embedding_bag(table, ids, offsets, false, /*mode=*/2, false, {},
                                            /*include_last_offset=*/true));
  };
}

}  // namespace bench
