#include <functional>
#include <string_view>
#include <vector>

#include <gtest/gtest.h>

#include "tests/support/expect.h"

namespace lacuna {
namespace {

// What the table of differentiable operations cannot spoil: arguments that are numbers or indices,
// and the functions that it lacks.
template <class Bad>
struct Call {
  const char* text;
  std::function<void(const Bad&)> run;
};
#define CALL(...) {#__VA_ARGS__, [&](const auto& bad) { (void)(__VA_ARGS__); }}

class BadArgument : public testing::Test {
 protected:
  template <class Bad>
  void expect_refused(const std::vector<Bad>& values, const std::vector<Call<Bad>>& calls) {
    for (const auto& [text, run] : calls) {
      for (const Bad& bad : values) {
        try {
          run(bad);
          ADD_FAILURE() << text << " accepts " << bad;
        } catch (const Error& error) {
          EXPECT_NE(std::string_view(error.what()).find(": "), std::string_view::npos);
        } catch (const std::exception& error) {
          ADD_FAILURE() << text << " throws " << error.what() << " for " << bad;
        }
      }
    }
    RecordProperty("refused", std::to_string(tried_ += std::ssize(values) * std::ssize(calls)));
    EXPECT_TRUE(holds(x.sum(), 12));
  }

  const Tensor x = ones({3, 4}, requires_grad());
  const Tensor s = x.to_sparse_csr();
  const Tensor v = ones(3);
  const Tensor ids = tensor({0, 2, 1});

 private:
  int64_t tried_ = 0;
};

TEST_F(BadArgument, ADimensionOrPositionOutOfRange) {
  for (const Tensor& a : {x, s}) {
    expect_refused<int64_t>({INT64_MIN, INT32_MIN, -9, 9, int64_t{1} << 32, INT64_MAX},
                            {CALL(a.size(bad)),
                             CALL(a.stride(bad)),
                             CALL(a.sum(bad)),
                             CALL(a.mean({0, bad})),
                             CALL(a.amax(bad)),
                             CALL(a.amin(bad)),
                             CALL(a.any(bad)),
                             CALL(a.all(bad)),
                             CALL(a.prod(bad)),
                             CALL(a.cumsum(bad)),
                             CALL(a.norm(2, bad)),
                             CALL(a.var(bad)),
                             CALL(a.std(bad)),
                             CALL(a.logsumexp(bad)),
                             CALL(a.argmax(bad)),
                             CALL(a.argmin(bad)),
                             CALL(a.max(bad)),
                             CALL(a.min(bad)),
                             CALL(a.sort(bad)),
                             CALL(a.argsort(bad)),
                             CALL(a.topk(bad)),
                             CALL(a.topk(1, bad)),
                             CALL(a.softmax(bad)),
                             CALL(a.log_softmax(bad)),
                             CALL(a.squeeze(bad)),
                             CALL(a.unsqueeze(bad)),
                             CALL(a.flatten(bad)),
                             CALL(a.flatten(0, bad)),
                             CALL(a.permute({0, bad})),
                             CALL(a.transpose(bad, 0)),
                             CALL(a.transpose(0, bad)),
                             CALL(a.narrow(bad, 0, 1)),
                             CALL(a.narrow(0, bad, 1)),
                             CALL(a.narrow(0, 1, bad)),
                             CALL(a.slice(bad)),
                             CALL(a.select(bad, 0)),
                             CALL(a[bad]),
                             CALL(a.reshape({bad, -1})),
                             CALL(a.view({bad, 2})),
                             CALL(a.expand({bad, 4})),
                             CALL(sum_to_size(a, bad)),
                             CALL(a.split(1, bad)),
                             CALL(a.chunk(1, bad)),
                             CALL(a.unbind(bad)),
                             CALL(a.split_with_sizes({bad, 1})),
                             CALL(cat({a, a}, bad)),
                             CALL(stack({a, a}, bad)),
                             CALL(a.diagonal(0, bad)),
                             CALL(a.diagonal(0, 0, bad)),
                             CALL(a.index_select(bad, ids)),
                             CALL(a.index_add(bad, ids, x)),
                             CALL(a.gather(bad, ids.unsqueeze(1))),
                             CALL(a.scatter(bad, ids.unsqueeze(1), x)),
                             CALL(a.scatter_add(bad, ids.unsqueeze(1), x)),
                             CALL(a.scatter_reduce(bad, ids.unsqueeze(1), x, "amax")),
                             CALL(reduce_stored(a, bad, Reduce::kMax)),
                             CALL(a.to_sparse(bad)),
                             CALL(layer_norm(a, bad)),
                             CALL(embedding(a, ids, bad)),
                             CALL(embedding_bag(a, ids.unsqueeze(1), {}, {.padding_idx = bad})),
                             CALL(multinomial(a, bad))});
  }
}

TEST_F(BadArgument, ASizeThatIsNegativeOrOverflows) {
  const Tensor none = x.narrow(0, 0, 0);
  const Tensor places = zeros({2, 3}, kLong);
  expect_refused<int64_t>({INT64_MIN, -2, int64_t{1} << 61, INT64_MAX},
                          {CALL(empty({bad, 8})),
                           CALL(zeros(bad)),
                           CALL(ones({0, bad, bad})),
                           CALL(full(bad, 1.0)),
                           CALL(rand(bad)),
                           CALL(randn({bad, 2})),
                           CALL(randint(5, bad)),
                           CALL(randperm(bad)),
                           CALL(eye(bad)),
                           CALL(arange(bad)),
                           CALL(sparse_eye(bad)),
                           CALL(one_hot(ids, bad)),
                           CALL(x.new_zeros(bad)),
                           CALL(x.expand({bad, 3, 4})),
                           CALL(s.expand({bad, 3, 4})),
                           CALL(none.chunk(bad)),
                           CALL(none.reshape({0, bad, 8})),
                           CALL(multinomial(v, bad, true)),
                           CALL(v.diag(bad > 0 ? bad : INT64_MIN)),
                           CALL(sparse_coo_tensor(places, v, {bad, 8})),
                           CALL(sparse_csr_tensor(ids, ids, v, {bad, 1})),
                           CALL(sparse_csc_tensor(ids, ids, v, {1, bad})),
                           CALL(from_storage(v.storage(), bad)),
                           CALL(from_storage(v.storage(), 2, bad, 0)),
                           CALL(from_storage(v.storage(), 1, 1, bad)),
                           CALL(from_blob(v.data_ptr(), {bad, 8})),
                           CALL(nn::Linear(bad, 2)),
                           CALL(nn::SparseLinear(bad, 8, 0.5)),
                           CALL(nn::Embedding(bad, 2)),
                           CALL(nn::EmbeddingBag(2, bad)),
                           CALL(nn::LayerNorm(IntArrayRef(bad))),
                           CALL(nn::BatchNorm1d(bad, {})),
                           CALL(nn::GraphConv(bad, 2)),
                           CALL(nn::GraphAttention(2, 2, {.heads = bad})),
                           CALL(Device(kCUDA, bad))});

  // These fit in 64 bits, and in no memory.
  const Tensor tall = ones({1, 1}).expand({int64_t{1} << 30, 1});
  expect_refused<Tensor>({tall.t()}, {CALL(tall + bad), CALL(tall < bad), CALL(matmul(tall, bad)),
                                      CALL(tall.expand({-1, bad.size(1)}).clone())});
  const Tensor vast = sparse_coo_tensor(places, v, {int64_t{1} << 31, int64_t{1} << 31});
  expect_refused<Tensor>({vast},
                         {CALL(bad.to_dense()), CALL(stack({bad, bad})), CALL(cat({bad, bad})),
                          CALL(bad.flatten().unsqueeze(1).crow_indices())});
  expect_refused<int64_t>({int64_t{1} << 60},
                          {CALL(empty({bad, 0}).unbind()), CALL(empty({bad, 0}).split(1)),
                           CALL(empty({bad, 0}).sum(1))});
}

TEST_F(BadArgument, AnIndexOutOfRangeOrOfAnotherKind) {
  const Tensor starts = tensor({0, 1, 2, 3});
  const Device elsewhere = default_device().is_cpu() ? kMeta : kCPU;
  expect_refused<Tensor>(
      {tensor({0, -1, 1}), tensor({0, 1, 4}), tensor({0, 1, 4}, kInt), tensor({INT64_MIN, 0L, 0L}),
       tensor({0L, 1L << 32, 0L}), ids.to(kFloat), ids.to(kBool), ids.to(kByte), ids.to_sparse(),
       ids.to(elsewhere), Tensor()},
      {CALL(x.index_select(0, bad)), CALL(s.index_select(1, bad)), CALL(x.index_add(0, bad, x)),
       CALL(v.gather(0, bad)), CALL(v.scatter(0, bad, v)), CALL(v.scatter_add(0, bad, v)),
       CALL(v.scatter_reduce(0, bad, v, "mean")), CALL(embedding(x, bad)),
       CALL(embedding_bag(x, bad, tensor({0}))), CALL(cross_entropy(x, bad)),
       CALL(nll_loss(x, bad)), CALL(sparse_coo_tensor(bad.unsqueeze(0), v, 4)),
       CALL(sparse_csr_tensor(starts, bad, v, {3, 4})),
       CALL(sparse_csc_tensor(starts, bad, v, {4, 3})), CALL(one_hot(bad, 4) + ids[0])});
  expect_refused<Tensor>(
      {tensor({0, 2, 1, 3}), tensor({1, 1, 2, 3}), tensor({0, 1, 2, 2}), tensor({0, 1, 2, 4}),
       tensor({0, -1, 2, 3}), starts.to(kDouble), starts.view({2, 2}), starts.to(elsewhere),
       empty(0, kLong)},
      {CALL(sparse_csr_tensor(bad, ids, v, {3, 4})), CALL(sparse_csc_tensor(bad, ids, v, {4, 3})),
       CALL(embedding_bag(x, ids, bad, {.include_last_offset = true}))});
}

TEST_F(BadArgument, AShapeThatFitsNothing) {
  const Tensor square = sparse_eye(3);
  expect_refused<Tensor>(
      {ones({5, 7}), ones({2, 2, 5}), ones(7), ones({0, 5}), ones({5, 7}).to_sparse()},
      {CALL(x + bad),
       CALL(s - bad),
       CALL(bad * s),
       CALL(x / bad),
       CALL(pow(x, bad)),
       CALL(maximum(x, bad)),
       CALL(x < bad),
       CALL(where(x > 0, x, bad)),
       CALL(isclose(x, bad)),
       CALL(x.masked_fill(bad.to(kBool), 0)),
       CALL(matmul(x, bad)),
       CALL(matmul(s, bad)),
       CALL(matmul(bad, s)),
       CALL(mm(x, bad)),
       CALL(bmm(x.unsqueeze(0), bad)),
       CALL(dot(v, bad)),
       CALL(linear(x, bad)),
       CALL(linear(x, x, bad)),
       CALL(sampled_matmul(s, x, bad)),
       CALL(aggregate(s, bad, Reduce::kMax)),
       CALL(cat({x, bad})),
       CALL(stack({x, bad})),
       CALL(x.index_add(0, ids, bad)),
       CALL(mse_loss(x, bad)),
       CALL(l1_loss(x, bad)),
       CALL(huber_loss(x, bad)),
       CALL(kl_div(x, bad)),
       CALL(binary_cross_entropy(x, bad)),
       CALL(binary_cross_entropy_with_logits(x, bad)),
       CALL(cross_entropy(x, ids, {.weight = bad})),
       CALL(layer_norm(x, 4, bad)),
       CALL(batch_norm(x, bad, {}, {}, {}, true)),
       CALL(solve(square, bad)),
       CALL(solve_triangular(square, bad)),
       CALL(conjugate_gradient(square, bad)),
       CALL(s.with_values(bad)),
       CALL(bad.sparse_mask(s)),
       CALL(x.detach().clone().add_(bad)),
       CALL(x.detach().clone().copy_(bad)),
       CALL((x * 2).backward(bad)),
       CALL(x.mutable_grad() = bad),
       CALL(bad.item())});
}

TEST_F(BadArgument, AnUndefinedTensor) {
  const auto f = [](const autograd::variable_list& inputs) { return inputs[0].sum(); };
  expect_refused<Tensor>({Tensor()}, {CALL(bad.sizes()),
                                      CALL(bad.dtype()),
                                      CALL(bad.item()),
                                      CALL(bad.data_ptr()),
                                      CALL(bad.grad()),
                                      CALL(bad.backward()),
                                      CALL(bad.detach()),
                                      CALL(bad.requires_grad_()),
                                      CALL(bad.retain_grad()),
                                      CALL(bad.register_hook([](const Tensor&) {})),
                                      CALL(bad.remove_hook(0)),
                                      CALL(bad.set_data(v)),
                                      CALL(v.set_data(bad)),
                                      CALL(bad.mutable_grad()),
                                      CALL(bad.nnz()),
                                      CALL(bad.indices()),
                                      CALL(bad.crow_indices()),
                                      CALL(bad.nonzero()),
                                      CALL(bad.argmax()),
                                      CALL(bad.argsort()),
                                      CALL(bad.any()),
                                      CALL(bad.isnan()),
                                      CALL(bad.isfinite()),
                                      CALL(bad == v),
                                      CALL(v < bad),
                                      CALL(~bad),
                                      CALL(logical_or(v, bad)),
                                      CALL(equal(v, bad)),
                                      CALL(allclose(bad, v)),
                                      CALL(bad.add_(v)),
                                      CALL(v.add_(bad)),
                                      CALL(bad.sub_(v)),
                                      CALL(v.mul_(bad)),
                                      CALL(bad.div_(2)),
                                      CALL(bad.zero_()),
                                      CALL(bad.fill_(1)),
                                      CALL(v.fill_(bad)),
                                      CALL(v.copy_(bad)),
                                      CALL(bad.uniform_()),
                                      CALL(bad.normal_()),
                                      CALL(bad.to(kMeta)),
                                      CALL(v.to(bad)),
                                      CALL(bad.new_zeros(1)),
                                      CALL(tensor(bad)),
                                      CALL(zeros_like(bad)),
                                      CALL(rand_like(bad)),
                                      CALL(bernoulli(bad)),
                                      CALL(multinomial(bad, 1)),
                                      CALL(as_span<float>(bad)),
                                      CALL(autograd::grad({bad}, {x})),
                                      CALL(autograd::grad({x.sum()}, {bad})),
                                      CALL(autograd::jacobian(f, {bad})),
                                      CALL(autograd::hessian(f, {bad})),
                                      CALL(autograd::jvp(f, {bad}, {v})),
                                      CALL(autograd::vjp(f, {v}, bad)),
                                      CALL(autograd::gradcheck(f, {bad})),
                                      CALL(autograd::checkpoint(f, {bad})),
                                      CALL(autograd::count_colors(bad)),
                                      CALL(optim::SGD({bad})),
                                      CALL(clip_grad_norm_({bad}, 1)),
                                      CALL(clip_grad_value_({bad}, 1)),
                                      CALL(Generator().set_state(bad)),
                                      CALL(nn::init::xavier_uniform_(bad)),
                                      CALL(nn::normalized_adjacency(bad)),
                                      CALL(nn::SparseLinear(bad, {})),
                                      CALL(to_dot(bad)),
                                      CALL(io::save("/dev/null", {{"x", bad}})),
                                      CALL(io::write_matrix_market("/dev/null", bad))});
}

TEST_F(BadArgument, AnOutputThatOverlapsItself) {
  expect_refused<Tensor>({v.expand({2, 3}), from_storage(v.storage(), {2, 2}, {1, 1}, 0)},
                         {CALL(bad.add_(1)), CALL(bad.mul_(bad)), CALL(bad.zero_()),
                          CALL(bad.copy_(bad + 1)), CALL(bad.normal_()), CALL(optim::SGD({bad}))});
}

}  // namespace

}  // namespace lacuna
