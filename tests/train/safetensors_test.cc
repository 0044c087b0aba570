#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <string>

#include <gtest/gtest.h>

#include "tests/support/expect.h"
#include "tests/support/files.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

std::string file_with(const std::string& header, const std::string& data) {
  const uint64_t length = header.size();
  return file_of(std::string(reinterpret_cast<const char*>(&length), sizeof length) + header +
                 data);
}

TEST(Safetensors, KeepsEveryDTypeLayoutAndName) {
  StateDict saved = {{"scalar", tensor(2.5)},
                     {"empty", zeros({0, 3})},
                     {"\"quoted\"\n\\ é", scattered(randn({2, 3}))},
                     {"rows", ones({5, 2}).to_sparse(1)},
                     {"none", zeros({2, 2}).to_sparse_csc()}};
  for (const DType dtype : kAllDTypes) {
    for (const Layout layout : {kStrided, kSparse, kSparseCsr, kSparseCsc}) {
      saved[std::to_string(saved.size())] =
          in_layout(tensor({{1, 0, 5}, {2, 3, 0}}, dtype), layout);
    }
  }
  const std::string path = file_of("old");
  io::save(path, saved);
  const StateDict loaded = io::load(path);

  ASSERT_EQ(loaded.size(), saved.size());
  for (const auto& [name, x] : saved) {
    const Tensor& y = loaded.at(name);
    EXPECT_TRUE(y.dtype() == x.dtype() && y.layout() == x.layout() &&
                y.sparse_dim() == x.sparse_dim() && equal(y, x.cpu()))
        << name;
  }
}

TEST(Safetensors, ACheckpointOfVersionOneStillLoads) {
  nn::Sequential model(nn::SparseLinear(2, 2, 0.5), nn::BatchNorm1d(2));
  optim::Adam optimizer(model.parameters());
  const Generator generator;
  io::Checkpoint()
      .add("model", model)
      .add("optimizer", optimizer)
      .add("generator", generator)
      .load("tests/train/version_1.safetensors");

  EXPECT_TRUE(holds(model.parameters()[0], {{1, 0}, {2, 3}}));
  EXPECT_TRUE(holds(optimizer.state_dict().at("0.exp_avg"), {0.5, 0.25, -1}));
  EXPECT_EQ(optimizer.lr(), 0.125);
  EXPECT_EQ(generator.current_seed(), 7);
}

TEST(Safetensors, RefusesABrokenFileWithItsCause) {
  const std::string entry = R"({"x":{"dtype":"F32","shape":[2],"data_offsets":[0,8]}})";
  const auto edited = [&](const std::string& from, const std::string& to) {
    return file_with(std::string(entry).replace(entry.find(from), from.size(), to),
                     std::string(8, 0));
  };
  EXPECT_TRUE(holds(io::load(edited("x", "x")).at("x"), {0, 0}));
  EXPECT_ERROR(io::load(file_of("PK\3\4 a zip file")), "is not a safetensors file");
  EXPECT_ERROR(io::load(file_with(entry, "1234")), "cut short");
  EXPECT_ERROR(io::load(file_with(entry, "123456789")), "1 bytes after");
  EXPECT_ERROR(io::load(edited("F32", "U32")), "dtype U32");
  EXPECT_ERROR(io::load(edited("dtype", "type")), "lacks a dtype");
  EXPECT_ERROR(io::load(edited("{", R"({"x":{"dtype":"U8","shape":[0],"data_offsets":[0,0]},)")),
               "two tensors are named x");
  EXPECT_EQ(io::load(edited("{", R"({"__metadata__":null,)")).size(), 1);
  EXPECT_EQ(
      io::load(edited("{", R"({"__metadata__":{"shape":"round","more":[{"a":1.5}]},)")).size(), 1);
  EXPECT_ERROR(io::load(edited("[2]", "[-2]")), "lists of counts");
  EXPECT_ERROR(io::load(edited("[2]", "[4611686018427387906]")), "more elements than 64 bits");
  EXPECT_ERROR(io::load(edited("[0,8]", "[4,8]")), "gap");
  EXPECT_ERROR(io::load(edited("}}", "}")), "not that of a safetensors file");
  EXPECT_ERROR(io::load(edited("{", R"({"__metadata__":{"lacuna.version":"2"},)")), "later Lacuna");
}

TEST(Safetensors, AFailedSaveLeavesTheOldFileAndNoOther) {
  const std::string folder = testing::TempDir() + "saves";
  std::filesystem::create_directory(folder);
  const std::string path = folder + "/model";
  io::save(path, {{"x", ones(1)}});

  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit nearly_full = {1 << 20, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &nearly_full);
  const testing::AssertionResult failed =
      throws_error([&] { io::save(path, {{"x", zeros(1 << 20)}}); }, "cannot write");
  setrlimit(RLIMIT_FSIZE, &usual);

  EXPECT_TRUE(failed);
  EXPECT_ERROR(io::save(path, {{"x", sparse_eye(1)}, {"x:values", ones(1)}}), "is taken");
  EXPECT_ERROR(io::save(path, {{"\xff", ones(1)}}), "not UTF-8");
  EXPECT_TRUE(holds(io::load(path).at("x"), {1}));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 1);
}

}  // namespace

}  // namespace lacuna
