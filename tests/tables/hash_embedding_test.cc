#include <algorithm>
#include <list>
#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "tests/support/expect.h"

namespace lacuna {
namespace {

std::set<int64_t> ids_in(const nn::HashEmbedding& table) {
  const Tensor ids = table.ids();
  const auto all = as_span<const int64_t>(ids);
  return {all.begin(), all.end()};
}

TEST(HashEmbedding, GivesEachIdARowThatDependsOnlyOnItAndTheSeed) {
  const Tensor ids = tensor(std::vector<int64_t>{INT64_MIN, -1, 0, 1LL << 32, INT64_MAX, 0});
  const nn::HashEmbedding table(13, {.seed = 7});
  const Tensor rows = table(ids.view({2, 3}));
  EXPECT_EQ(rows.sizes(), IntArrayRef({2, 3, 13}));
  EXPECT_EQ(table.size(), 5);

  const nn::HashEmbedding other(13, {.seed = 7});
  const Tensor many = other(arange(5, 3000));
  EXPECT_TRUE(equal(other(ids[3]), rows[1][0]) && equal(other(ids), rows.flatten(0, 1)));
  EXPECT_NEAR(many.mean().item<double>(), 0, 0.02);
  EXPECT_NEAR(many.std().item<double>(), 1, 0.02);
  EXPECT_NEAR((many.slice(0, 1) * many.slice(0, 0, -1)).mean().item<double>(), 0, 0.02);
  EXPECT_FALSE(equal(nn::HashEmbedding(13)(ids), nn::HashEmbedding(13)(ids)));
  EXPECT_TRUE(near(nn::HashEmbedding(13, {.init_std = 0.5, .seed = 7})(ids), other(ids) / 2));
}

TEST(HashEmbedding, InEvaluationReadsAnUnknownIdAsZeros) {
  nn::HashEmbedding table(2);
  table.eval();
  EXPECT_TRUE(holds(table(tensor({5})), {{0, 0}}));
  table.train();
  const Tensor known = table(tensor({5}));
  table.eval();
  const Tensor rows = table(tensor({6, 5}));
  EXPECT_TRUE(equal(rows, cat({zeros({1, 2}), known})));
  rows.sum().backward();
  EXPECT_TRUE(holds(table.weight.grad(), {{1, 1}}));
  EXPECT_EQ(table.size(), 1);
}

// It grows between two lookups of one graph, and between two backward passes of one step.
TEST(HashEmbedding, TrainsAsAnEmbeddingOfTheSameRowsWould) {
  constexpr int64_t kIds = 3000;
  const auto id_of = [](const Tensor& number) { return number * 1'000'000'007 - 99; };
  const nn::HashEmbedding table(16, {.seed = 1});
  table.to(kDouble);
  const Tensor plain =
      nn::HashEmbedding(16, {.seed = 1})(id_of(arange(kIds))).detach().to(kDouble).requires_grad_();
  optim::Adam optimizer(table.parameters(), {.lr = 0.1});
  optim::Adam reference({plain}, {.lr = 0.1});
  for (int step = 0; step < 12; ++step) {
    optimizer.zero_grad();
    reference.zero_grad();
    for (int pass = 0; pass < 2; ++pass) {
      const Tensor first = randint(kIds, 150);
      const Tensor second = randint(kIds, 150);
      const Tensor earlier = table(id_of(first));
      (earlier * table(id_of(second))).sum().backward();
      (embedding(plain, first) * embedding(plain, second)).sum().backward();
    }
    optimizer.step();
    reference.step();
  }
  EXPECT_TRUE(near(table(id_of(arange(kIds))), plain));
  EXPECT_LE(table.weight.size(0), kIds * 3 / 2);
}

TEST(HashEmbedding, AdmitsAndEvictsAsAPlainListWould) {
  std::mt19937 engine(randint(100, {}).item<uint32_t>());
  for (const int64_t min_count : {1, 3}) {
    constexpr size_t kMost = 40;
    const nn::HashEmbedding table(1, {.max_rows = kMost, .min_count = min_count, .seed = 2});
    const nn::HashEmbedding unlimited(1, {.seed = 2});
    std::list<int64_t> recent;
    std::map<int64_t, int64_t> counts;
    for (int step = 0; step < 150; ++step) {
      std::vector<int64_t> batch(engine() % 12);
      for (int64_t& id : batch) id = static_cast<int64_t>(engine() % (1 + engine() % 150));
      for (const int64_t id : batch) counts[id] += !std::ranges::contains(recent, id);
      std::vector<float> has_row;
      for (const int64_t id : batch) {
        has_row.push_back(recent.remove(id) > 0 || counts[id] >= min_count);
        if (has_row.back() == 0) continue;
        recent.push_front(id);
        counts[id] = 0;
      }
      recent.resize(std::min(recent.size(), kMost));

      const Tensor ids = tensor(batch);
      ASSERT_TRUE(equal(table(ids).flatten(), unlimited(ids).flatten() * tensor(has_row)));
      ASSERT_EQ(ids_in(table), std::set(recent.begin(), recent.end())) << step;
    }
    EXPECT_EQ(table.weight.size(0), kMost);
  }
}

TEST(HashEmbedding, GivesANewIdNothingOfTheOneThatItEvicts) {
  const nn::HashEmbedding table(3, {.max_rows = 2, .seed = 3});
  const Tensor start = nn::HashEmbedding(3, {.seed = 3})(tensor({30, 40})).detach();
  optim::Adagrad optimizer(table.parameters(), {.lr = 1, .initial_accumulator_value = 3});
  (table(tensor({10, 20})).sum() * 9).backward();
  optimizer.step();

  // One gradient is in the table already, and one is still in the graph.
  const Tensor evicted = table(tensor({10, 20}));
  const Tensor fresh = table(tensor({30, 40}));
  (evicted * 5 + fresh).sum().backward();
  optimizer.step();
  EXPECT_TRUE(near(table(tensor({30, 40})), start - 0.5, 1e-6));
}

TEST(HashEmbedding, RefusesAGraphThatUsedTheWeightItselfBeforeItGrew) {
  const nn::HashEmbedding table(2);
  const std::vector losses = {table.weight.sum(), embedding(table.weight, tensor({0})).sum()};
  table(arange(5));
  for (const Tensor& loss : losses) EXPECT_THROW(loss.backward(), Error);
}

struct Hashed : nn::Module {
  nn::HashEmbedding& users = register_module<nn::HashEmbedding>(
      "users", 4, nn::HashEmbeddingOptions{.max_rows = 30, .min_count = 2});
  optim::AdamW optimizer{parameters(), {.lr = 0.1}};

  io::Checkpoint checkpoint() {
    io::Checkpoint run;
    run.add("net", *this).add("optimizer", optimizer);
    return run;
  }

  void learn(int seed) {
    manual_seed(seed);
    for (int step = 0; step < 6; ++step) {
      optimizer.zero_grad();
      users(randint(60, 14)).sin().sum().backward();
      optimizer.step();
    }
  }
};

TEST(HashEmbedding, ResumesInsideAModel) {
  const std::string path = testing::TempDir() + "hashed";
  Hashed first;
  first.learn(1);
  first.checkpoint().save(path);
  Hashed resumed;
  resumed.checkpoint().load(path);
  for (Hashed* run : {&first, &resumed}) run->learn(2);
  EXPECT_TRUE(equal(first.users.ids(), resumed.users.ids()));
  EXPECT_TRUE(equal(first.users.weight, resumed.users.weight));
  EXPECT_EQ(first.users.size(), 30);
}

TEST(HashEmbedding, RefusesBadInputAndLosesNothing) {
  nn::HashEmbedding table(2, {.max_rows = 3});
  const Tensor rows = table(tensor({7, 8, 7, 8}));
  EXPECT_ERROR(table(tensor({1, 2, 7, 3})), "one lookup needs 4 rows, but max_rows is 3");
  EXPECT_ERROR(table(ones(1)), "the ids must be Long or Int");
  EXPECT_ERROR(nn::HashEmbedding(2, {.min_count = 0}), "min_count must be positive");
  const auto load_with = [&](const std::string& name, const Tensor& entry) {
    StateDict state = table.state_dict();
    state[name] = entry;
    table.load_state_dict(state, {.strict = false});
  };
  EXPECT_ERROR(load_with("ids", tensor({4, 4})), "has an id twice");
  EXPECT_ERROR(load_with("ids", arange(3)), "does not have a row for each id");
  EXPECT_ERROR(load_with("ids", arange(9)), "max_rows is 3");
  EXPECT_ERROR(load_with("ids", Tensor()), "cannot be loaded without each other");
  EXPECT_ERROR(load_with("weight", ones({2, 5})), "must be Float [2, 2]");
  EXPECT_TRUE(table.size() == 2 && equal(table(tensor({7, 8, 7, 8})), rows));
}

}  // namespace
}  // namespace lacuna
