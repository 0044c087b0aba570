#include <algorithm>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "tests/support/expect.h"
#include "tests/support/files.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

using Names = std::vector<std::string>;

TEST(LoadOptions, WithoutStrictWhatIsMissingStaysAndBothListsAreReturned) {
  nn::Linear layer(2, 1);
  optim::Adam optimizer(layer.parameters(), {.lr = 0.5});
  optim::StepLR schedule(optimizer, 1);
  int64_t epoch = 3;
  io::Checkpoint run;
  run.add("layer", layer)
      .add("optimizer", optimizer)
      .add("schedule", schedule)
      .add("epoch", epoch)
      .add("random", default_generator());
  const Tensor bias = layer.bias.detach().clone();

  const auto [missing, unexpected] =
      run.load_state_dict({{"layer.weight", ones({1, 2})}, {"head", ones(1)}}, {.strict = false});

  EXPECT_TRUE(holds(layer.weight, {{1, 1}}) && equal(layer.bias, bias));
  EXPECT_EQ(epoch, 3);
  EXPECT_EQ(optimizer.lr(), 0.5);
  EXPECT_EQ(std::ranges::count(missing, "layer.bias") + std::ranges::count(missing, "epoch"), 2);
  EXPECT_EQ(unexpected, Names{"head"});
  EXPECT_ERROR(layer.load_state_dict({{"weight", ones(3)}}, {.strict = false}),
               "but must be Float [1, 2]");
}

TEST(LoadOptions, AssignTakesTheEntriesThemselves) {
  nn::Linear layer(2, 2);
  optim::SGD optimizer(layer.parameters(), {.lr = 1});
  const StateDict state = {{"weight", sparse_eye(2, kDouble)}, {"bias", zeros(2, kDouble)}};
  layer.load_state_dict(state, {.assign = true});
  EXPECT_EQ(layer.bias.data_ptr(), state.at("bias").data_ptr());
  layer(ones(2, kDouble)).sum().backward();
  optimizer.step();
  EXPECT_TRUE(layer.weight.is_sparse() && holds(layer.bias, {-1, -1}));
}

TEST(LoadOptions, AModelFromMetaPeaksAtItsOwnSize) {
  const DefaultDeviceGuard host(kCPU);
  const auto build = [] {
    return nn::Sequential(nn::Embedding(20'000, 128), nn::Linear(1024, 1024));
  };
  const std::string path = file_of("");
  io::save(path, build().state_dict());
  empty_cache();
  const int64_t before = memory_stats().bytes_in_use;

  nn::Sequential model = [&] {
    const DefaultDeviceGuard nowhere(kMeta);
    return build();
  }();
  model.load_state_dict(io::load(path), {.assign = true});

  EXPECT_TRUE(model.parameters()[0].is_cpu());
  EXPECT_EQ(memory_stats().peak_bytes_in_use - before, memory_stats().bytes_in_use - before);
}

TEST(Libsvm, ClassesFixTheWidthOfLabelsThatAreSets) {
  EXPECT_TRUE(holds(io::read_libsvm(file_of("1 1:1\n0 1:1\n"), {.classes = 3}).labels,
                    {{0, 1, 0}, {1, 0, 0}}));
  EXPECT_ERROR(io::read_libsvm(file_of("1 1:1\n3 1:1\n"), {.classes = 3}), ":2: ");
}

}  // namespace
}  // namespace lacuna
