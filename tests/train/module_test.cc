#include <algorithm>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "lacuna/tensor/runtime/internal/trace.h"
#include "tests/support/expect.h"
#include "tests/support/files.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;

struct Net : nn::Module {
  nn::Embedding& table = register_module<nn::Embedding>("table", 20, 6);
  nn::Sequential& body =
      register_module<nn::Sequential>("body", nn::SparseLinear(6, 8, 0.4), nn::BatchNorm1d(8), relu,
                                      nn::Dropout(0.3), nn::LayerNorm(8), nn::Linear(8, 2));

  Tensor loss() const { return cross_entropy(body(table(randint(20, 16))), randint(2, 16)); }
};

TEST(Module, NamesItsTensorsAndCountsASharedOneOnce) {
  nn::Module outer;
  const auto& layer = outer.register_module<nn::Linear>("layer", 2, 3);
  outer.register_parameter("tied", layer.weight);
  outer.register_buffer("count", zeros({}, kLong));
  EXPECT_THAT(outer.named_parameters(), ElementsAre(Key("layer.weight"), Key("layer.bias")));
  EXPECT_THAT(outer.state_dict(),
              ElementsAre(Key("count"), Key("layer.bias"), Key("layer.weight"), Key("tied")));
  EXPECT_ERROR(outer.register_buffer("tied", ones(1)), "registered already");
  EXPECT_ERROR(outer.register_buffer("a.b", ones(1)), "dotted");
}

TEST(Module, ConvertsInPlaceAndLeavesIntegersAlone) {
  Net net;
  const Tensor ids = net.register_parameter("ids", arange(3));
  optim::Adam optimizer(net.parameters());
  net.loss().backward();
  optimizer.step();

  net.to(kDouble);
  net.to(kCPU);

  EXPECT_EQ(ids.dtype(), kLong);
  EXPECT_EQ(net.state_dict().at("body.1.num_batches_tracked").dtype(), kLong);
  EXPECT_EQ(net.state_dict().at("body.1.running_var").dtype(), kDouble);
  EXPECT_TRUE(net.table.weight.is_cpu() && net.table.weight.requires_grad());
  EXPECT_EQ(net.table.weight.grad().dtype(), kDouble);
  optimizer.step();
  EXPECT_EQ(optimizer.state_dict().at("0.exp_avg").dtype(), kDouble);
}

TEST(Module, EvaluationUsesRunningStatisticsAndDropsNothing) {
  nn::Sequential net(nn::BatchNorm1d(1, {.eps = 0, .momentum = 1}), nn::Dropout(1));
  EXPECT_TRUE(holds(net(tensor({{1.0}, {3.0}, {5.0}})), {{0}, {0}, {0}}));
  net.eval();
  EXPECT_TRUE(holds(net(tensor({{7.0}})), {{2}}, 1e-6));
}

TEST(Module, LoadingNamesEveryProblemAndChangesNothing) {
  nn::Sequential net(nn::Linear(2, 3), nn::Linear(3, 1));
  const Tensor before = net.parameters()[0].clone();
  const StateDict bad = {{"0.weight", zeros({3, 2})},
                         {"0.bias", zeros(4)},
                         {"1.bias", zeros(2).to_sparse()},
                         {"other", zeros(1)}};
  for (const char* problem : {"0.bias is Float [4], but must be Float [3]", "1.weight is missing",
                              "1.bias is sparse", "other is extra"}) {
    EXPECT_ERROR(net.load_state_dict(bad), problem);
  }
  EXPECT_TRUE(equal(net.parameters()[0], before));
}

TEST(Module, LoadsItsOwnTensorsInEachOthersPlaces) {
  nn::LayerNorm norm(2);
  norm.load_state_dict({{"weight", norm.bias}, {"bias", norm.weight}});
  EXPECT_TRUE(holds(cat({norm.weight, norm.bias}), {0, 0, 1, 1}));
}

template <class Optimizer>
class Resuming : public testing::Test {};
using AllOptimizers = testing::Types<optim::SGD, optim::Adagrad, optim::RMSprop, optim::Adam,
                                     optim::AdamW, optim::LazyAdam>;
TYPED_TEST_SUITE(Resuming, AllOptimizers);

TYPED_TEST(Resuming, GivesTheSameBitsAsNotStopping) {
  const std::string path = testing::TempDir() + "run.safetensors";
  const auto train = [&](uint64_t seed, bool resumes, int64_t until) {
    manual_seed(seed);
    Net net;
    TypeParam optimizer(net.parameters(), {.lr = 0.05});
    optim::CosineAnnealingLR schedule(optimizer, 12, 0, 3);
    int64_t step = 0;
    io::Checkpoint run;
    run.add("net", net)
        .add("optimizer", optimizer)
        .add("schedule", schedule)
        .add("random", default_generator())
        .add("step", step);
    if (resumes) run.load(path);
    for (; step < until; ++step, schedule.step()) {
      optimizer.zero_grad();
      net.loss().backward();
      optimizer.step();
    }
    run.save(path);
    return bytes_of(path);
  };
  const std::string straight = train(1, false, 10);
  EXPECT_NE(train(1, false, 5), straight);
  EXPECT_EQ(train(2, true, 10), straight);  // another seed draws another sparse pattern
}

TEST(Layers, BagsAndPaddingGiveWhatTheirTablesHold) {
  const nn::EmbeddingBag bags(5, 3, {.mode = Reduce::kSum});
  EXPECT_TRUE(
      near(bags(tensor({1, 4, 4}), tensor({0, 1})), stack({bags.weight[1], 2 * bags.weight[4]})));

  const nn::Embedding table(5, 3, {.padding_idx = 2});
  table(tensor({2, 3})).sum().backward();
  EXPECT_TRUE(holds(table.weight[2], {0, 0, 0}));
  EXPECT_TRUE(holds(table.weight.grad().indices(), {{3}}));
}

TEST(Layers, OnGraphsMatchTheirDenseFormulas) {
  const Tensor links = (rand({7, 7}) < 0.4).to(kFloat);
  const Tensor graph = nn::normalized_adjacency(links.to_sparse_csc());
  const Tensor x = randn({7, 3});
  const Tensor scale = diag((links + eye(7)).sum(1).rsqrt());
  const nn::GraphConv convolve(3, 5);
  EXPECT_TRUE(
      near(convolve(graph, x), scale.mm(links + eye(7)).mm(scale).mm(x).mm(convolve.weight), 1e-5));

  const nn::GraphAttention attend(3, 4, {.heads = 2});
  for (int64_t head = 0; head < 2; ++head) {
    const Tensor h = x.mm(attend.weight).view({7, 4, 2}).select(2, head);
    const Tensor scores = h.matmul(attend.receiver_score.select(1, head)).unsqueeze(1) +
                          h.matmul(attend.sender_score.select(1, head));
    const Tensor weights =
        leaky_relu(scores, 0.2).masked_fill(graph.to_dense() == 0, -HUGE_VAL).softmax(1);
    EXPECT_TRUE(
        near(attend(graph, x.to_sparse()).view({7, 4, 2}).select(2, head), weights.mm(h), 1e-5));
  }
}

TEST(Initialisers, HaveTheirVariances) {
  const Tensor weight = empty({300, 100}, requires_grad());
  EXPECT_TRUE(holds(nn::init::xavier_uniform_(weight, 2).var() * 400, 8, 0.03));
  EXPECT_TRUE(holds(nn::init::xavier_normal_(weight).var() * 400, 2, 0.03));
  EXPECT_TRUE(holds(nn::init::kaiming_uniform_(weight, 1).var() * 100, 1, 0.03));
  EXPECT_TRUE(holds(nn::init::kaiming_normal_(sparse_eye(20'000)).values().var(), 2, 0.03));
}

TEST(Profiler, CountsAComposedOperationOnceInEachDirection) {
  const Tensor logits = randn({4, 3}, requires_grad());
  const Tensor labels = randint(3, 4);
  const Profiler profiler;
  for (int i = 0; i < 2; ++i) cross_entropy(logits.exp(), labels).backward();

  for (const char* name : {"cross_entropy", "exp"}) {
    const std::vector rows = profiler.rows();
    const auto row = std::ranges::find(rows, name, &Profiler::Row::name);
    ASSERT_NE(row, rows.end());
    EXPECT_EQ(row->calls, 2);
    EXPECT_TRUE(row->forward_ms > 0 && row->backward_ms > 0);
  }
  EXPECT_THAT(profiler.table(), testing::Not(HasSubstr("log_softmax")));
  profiler.export_chrome_trace(file_of(""));
  EXPECT_THAT(bytes_of(testing::TempDir() + "sample.txt"),
              HasSubstr(R"("name":"cross_entropy","ph":"X")"));
}

TEST(Profiler, KeepsNamesTextInItsTrace) {
  const Profiler profiler;
  {
    const Traced traced("\"},\\\n\x01\xff</script>");
  }
  profiler.export_chrome_trace(file_of(""));
  EXPECT_THAT(bytes_of(testing::TempDir() + "sample.txt"), HasSubstr(R"("name":"\"},\\\n\u0001)"
                                                                     "\xef\xbf\xbd</script>\","));
}

TEST(Dot, ShowsLayoutsAndShapesAndKeepsNamesText) {
  const Tensor a = leaf({{1, 0}, {2, 3}}, kSparseCsr);
  const std::string dot = to_dot(a.sum(1), {{"\"];\\N&lt;\n", a}});
  EXPECT_THAT(dot, HasSubstr(R"(label="\"];\\N&amp;lt; \nSparseCsr Double [2, 2], 3 entries)"));
  EXPECT_THAT(dot, HasSubstr("1 -> 0;"));
}

TEST(Memory, StatisticsFollowTensorsAndTheCacheEmpties) {
  if (!cpu::kCaching) GTEST_SKIP() << "the caches are off under AddressSanitizer";
  const Device where = default_device();
  empty_cache(where);
  const int64_t before = memory_stats(where).bytes_in_use;
  EXPECT_EQ((empty(1 << 20), memory_stats(where).bytes_in_use), before + (4 << 20));
  cuda::synchronize(where);  // a GPU frees in stream order
  EXPECT_EQ(memory_stats(where).bytes_in_use, before);
  EXPECT_EQ(memory_stats(where).peak_bytes_in_use, before + (4 << 20));
  empty_cache();
  EXPECT_EQ(memory_stats().bytes_cached, 0);
}

}  // namespace

}  // namespace lacuna
