#include <array>
#include <thread>
#include <vector>

#include <gtest/gtest.h>

#include "tests/devices/fixtures.h"
#include "tests/support/expect.h"
#include "tests/support/samples.h"
#include "tests/support/twins.h"

namespace lacuna {
namespace {

TEST_F(OnCuda, StreamGuardsNest) {
  const Stream first(gpu(1));
  const Stream second(gpu(1));
  const StreamGuard outer(first);
  {
    const StreamGuard inner(second);
    EXPECT_EQ(current_stream(kCUDA), second);
  }
  EXPECT_NE(first, second);
  EXPECT_EQ(current_stream(kCUDA), first);
}

TEST_F(OnCuda, AnEventOrdersTwoStreams) {
  const Tensor x = ones(1000, gpu(1)) * 3;
  Event ready;
  EXPECT_TRUE(ready.query());
  ready.record(current_stream(gpu(1)));

  const Stream side(gpu(1));
  side.wait(ready);
  const StreamGuard on(side);
  EXPECT_TRUE(holds(x.sum(), 3000));
  EXPECT_TRUE(ready.query());
}

TEST_F(OnCuda, MemoryOutlivesItsUseOnAnotherStream) {
  const Stream side(gpu(1));
  const Tensor square = ones({512, 512}, gpu(1));
  std::vector<Tensor> sums;
  for (int i = 0; i < (simulator::is_installed() ? 3 : 300); ++i) {
    const Tensor x = full(512, i, square.options());
    side.wait(current_stream(gpu(1)));
    const StreamGuard on(side);
    sums.push_back((square * square * x).amin());
  }
  current_stream(gpu(1)).wait(side);
  EXPECT_TRUE(near(stack(sums), arange(std::ssize(sums))));
}

TEST_F(OnCuda, TheSourceOfAnUploadMayChangeAtOnce) {
  const Tensor host = zeros(3'000'000);
  std::vector<Tensor> copies;
  copies.reserve(12);
  for (int i = 0; i < 12; ++i) copies.push_back(host.fill_(i).to(gpu(0)).slice(0, -1));
  EXPECT_TRUE(near(cat(copies), arange(12)));
}

TEST_F(OnCuda, WhatAPatternBuildsOnOneStreamIsReadyOnAnother) {
  const Tensor a = skewed_matrix(40, 30, 300).to(gpu(1));
  const Tensor x = ones({40, 2}, a.options());
  cuda::synchronize(gpu(1));
  std::vector<Tensor> products;
  for (int i = 0; i < 2; ++i) {
    const StreamGuard on{Stream(gpu(1))};
    products.push_back(matmul(x.t(), a));
  }
  cuda::synchronize(gpu(1));
  EXPECT_TRUE(near(products[1], matmul(x.t().cpu(), a.cpu())));
}

// A table that gets sparse gradients from two streams and a dense one from a third, feeding layers
// on another device and on the CPU.
std::vector<Tensor> gradients_of_split_model(Device first, Device second, bool create_graph) {
  manual_seed(1);
  const auto parameter = [](IntArrayRef sizes, Device d) {
    return randn(sizes, kDouble).to(d).requires_grad_();
  };
  const Tensor table = parameter({30, 4}, first);
  const Tensor mixer = skewed_matrix(6, 6, 20).to_sparse_csr().to(second).requires_grad_();
  const Tensor head = parameter({3, 4}, kCPU);
  const Tensor shared = table * 2;

  const auto on_own_stream = [&](const auto& compute) {
    const Stream side(first);
    const Stream main = current_stream(first);
    side.wait(main);
    Tensor result = [&] {
      const StreamGuard on(side);
      return compute();
    }();
    main.wait(side);
    return result;
  };
  const auto look_up = [&](const Tensor& from) {
    return on_own_stream([&] { return embedding(from, randint(30, 6, first)); });
  };
  Tensor hidden = look_up(table) * look_up(shared);
  hidden = hidden +
           on_own_stream([&] { return matmul(randn({6, 30}, table.options()), table + shared); });
  hidden = hidden + look_up(shared) + look_up(table);
  const Tensor loss = linear(matmul(mixer, hidden.to(second)).tanh().cpu(), head).square().sum();

  loss.backward({}, true, create_graph);
  loss.backward({}, true, create_graph);
  return {table.grad(), mixer.grad(), head.grad()};
}

TEST_F(OnCuda, AModelSplitOverDevicesAndStreamsGetsTheCpusGradients) {
  const DeviceGuard elsewhere(gpu(2));
  for (const bool create_graph : {false, true}) {
    const std::vector<Tensor> split = gradients_of_split_model(gpu(0), gpu(1), create_graph);
    const std::vector<Tensor> plain = gradients_of_split_model(kCPU, kCPU, create_graph);
    for (size_t i = 0; i < plain.size(); ++i) EXPECT_TRUE(near(split[i], plain[i])) << i;
  }
  EXPECT_EQ(resolve(kCUDA), gpu(2));
}

struct NoteStream : autograd::Function<NoteStream> {
  static Tensor forward(autograd::AutogradContext* /*ctx*/, const Tensor& x) { return x.clone(); }
  static autograd::variable_list backward(autograd::AutogradContext* /*ctx*/,
                                          autograd::variable_list grads) {
    seen = current_stream(kCUDA);
    return grads;
  }

  static inline Stream seen;
};

TEST_F(OnCuda, ANodeRunsUnderItsForwardDeviceAndStream) {
  const Stream side(gpu(1));
  const Tensor x = ones(2, device(gpu(1)).requires_grad(true));
  side.wait(current_stream(gpu(1)));
  const Tensor loss = [&] {
    const StreamGuard on(side);
    return NoteStream::apply(x).sum();
  }();
  loss.backward();
  EXPECT_EQ(NoteStream::seen, side);
}

TEST_F(OnCuda, ThreadsOnTheirOwnStreamsAddToOneLeaf) {
  const Tensor w = ones(64, device(gpu(1)).requires_grad(true));
  cuda::synchronize(gpu(1));
  {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int i = 1; i <= 4; ++i) {
      threads.emplace_back([&w, i] {
        const StreamGuard on{Stream(gpu(1))};
        for (int step = 0; step < 5; ++step) (w * i).sum().backward();
      });
    }
  }
  cuda::synchronize(gpu(1));
  EXPECT_TRUE(near(w.grad(), full(64, 50)));
}

TEST_F(Simulated, TrainingOnAFixedGraphNeverMakesTheHostWait) {
  const DefaultDeviceGuard where(gpu(1));
  const Tensor graph = skewed_matrix(50, 50, 400, kFloat).to_sparse_csr().requires_grad_();
  const Tensor weight = randn({8, 8}, requires_grad());
  const Tensor batch = randn({50, 8}, kCPU);
  optim::Adam optimizer({graph, weight});
  const auto step = [&] {
    optimizer.zero_grad();
    const Tensor x = dropout(linear(batch.to(gpu(1)), weight)).relu();
    const Tensor attention = softmax(graph + sampled_matmul(graph, x, x.t()), 1);
    mse_loss(matmul(attention, x).log_softmax(1), x).backward();
    optimizer.step();
  };
  step();  // builds the pattern's transpose and plans
  const simulator::Counts before = simulator::counts();
  const int64_t bytes = memory_stats(gpu(1)).bytes_in_use;

  step();

  EXPECT_EQ(simulator::counts().host_waits, before.host_waits);
  EXPECT_EQ(simulator::counts().plans, before.plans);
  EXPECT_EQ(memory_stats(gpu(1)).bytes_in_use, bytes);
}

TEST_F(Simulated, ASparseStepSendsOnlyCountsToTheHost) {
  const DefaultDeviceGuard where(gpu(1));
  const Tensor table = randn({5000, 8}, requires_grad());
  optim::Adagrad optimizer({table});
  const int64_t before = simulator::counts().bytes_to_host;

  embedding_bag(table, randint(5000, {200, 10})).square().sum().backward();
  optimizer.step();

  EXPECT_LE(simulator::counts().bytes_to_host - before, 64);
}

TEST_F(OnCuda, ReadersOnTwoStreamsNeedNotOrderTheirSettling) {
  const DefaultDeviceGuard where(gpu(1));
  for (const bool reads_all : {false, true}) {
    const Twins twins(adamw());
    twins.train();
    const Stream main = current_stream(gpu(1));
    const std::array sides = {Stream(gpu(1)), Stream(gpu(1))};
    std::vector<Tensor> read;
    for (const Stream& side : sides) {
      side.wait(main);
      const StreamGuard on(side);
      read.push_back(embedding(reads_all ? twins.table.clone() : twins.table, twins.used));
    }
    for (const size_t i : {1, 0}) {
      main.wait(sides.at(i));
      EXPECT_TRUE(near(read[i], twins.twin, 1e-13));
    }
  }
}

}  // namespace

}  // namespace lacuna
