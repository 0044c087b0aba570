#include <sys/resource.h>

#include <cmath>
#include <csignal>
#include <filesystem>
#include <fstream>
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

void expect_stored_checkpoint(const std::string& path) {
  nn::Sequential model(nn::SparseLinear(2, 2, 0.5), nn::BatchNorm1d(2));
  optim::Adam optimizer(model.parameters());
  const Generator generator;
  io::Checkpoint()
      .add("model", model)
      .add("optimizer", optimizer)
      .add("generator", generator)
      .load(path);

  EXPECT_TRUE(holds(model.parameters()[0], {{1, 0}, {2, 3}}));
  EXPECT_TRUE(holds(optimizer.state_dict().at("0.exp_avg"), {0.5, 0.25, -1}));
  EXPECT_EQ(optimizer.lr(), 0.125);
  EXPECT_EQ(generator.current_seed(), 7);
}

TEST(Safetensors, ACheckpointOfEachVersionStillLoads) {
  expect_stored_checkpoint("tests/train/version_1.safetensors");
  expect_stored_checkpoint("tests/train/version_2.safetensors");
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
  EXPECT_ERROR(io::load(edited("F32", "C64")), "dtype C64");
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
  EXPECT_ERROR(io::load(edited("{", R"({"__metadata__":{"lacuna.version":"3"},)")), "later Lacuna");
}

Tensor loaded_as(const std::string& dtype, int64_t count, const std::string& data) {
  const std::string entry = R"({"x":{"dtype":")" + dtype + R"(","shape":[)" +
                            std::to_string(count) + R"(],"data_offsets":[0,)" +
                            std::to_string(data.size()) + "]}}";
  return io::load(file_with(entry, data)).at("x");
}

TEST(Safetensors, WidensTheDTypesThatLacunaLacks) {
  EXPECT_TRUE(holds(loaded_as("F8_E4M3", 6, "\x38\xc0\x30\x7e\x01\xff"),
                    {1.0, -2.0, 0.5, 448.0, 0x1p-9, double{NAN}}));
  EXPECT_TRUE(holds(loaded_as("F8_E5M2", 3, "\x3c\x7b\xfc"), {1.0, 57344.0, -HUGE_VAL}));
  EXPECT_TRUE(holds(loaded_as("F8_E8M0", 2, "\x7f\xfe"), {1.0, 0x1p127}));
  EXPECT_TRUE(holds(loaded_as("F4", 2, "\xf1"), {0.5, -6.0}));
  EXPECT_TRUE(holds(loaded_as("U16", 1, "\xff\xff"), {65'535}));
  EXPECT_TRUE(holds(loaded_as("U32", 2, {"\7\0\0\0\0\x28\x6b\xee", 8}), {7, 4e9}));
  EXPECT_ERROR(loaded_as("U64", 1, std::string(8, '\xff')), "does not fit in Long");
}

TEST(Safetensors, NoFlippedBitGoesUnnoticed) {
  const StateDict saved = {{"dense", tensor({1.5, 2.5})}, {"sparse", sparse_eye(2)}};
  const std::string path = file_of("");
  io::save(path, saved);
  const std::string bytes = bytes_of(path);
  const size_t data = bytes.size() - 20;
  for (size_t bit = 0; bit < 8 * bytes.size(); bit += bit < 8 * data ? 7 : 1) {
    std::string damaged = bytes;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ 1 << bit % 8);
    StateDict loaded;
    const auto load = [&] { loaded = io::load(file_of(damaged)); };
    if (bit / 8 >= data) {
      ASSERT_TRUE(throws_error(load, bit / 8 < data + 8 ? "dense does not match" : "sparse:"))
          << bit;
    } else if (!throws_error(load, "load: ")) {
      for (const auto& [name, x] : saved)
        ASSERT_TRUE(loaded.contains(name) && equal(loaded.at(name), x.cpu())) << bit;
    }
  }
}

TEST(Safetensors, IndicesAreAsNarrowAsTheirShapeAllows) {
  const std::string path = file_of("");
  const Tensor weight = (randn({300, 400}) * (rand({300, 400}) < 0.1)).to_sparse_csr();
  io::save(path, {{"weight", weight}});
  EXPECT_LE(std::filesystem::file_size(path), weight.numel() * sizeof(float) / 4);
  EXPECT_NE(bytes_of(path).find(R"("format":"pt")"), std::string::npos);

  for (const int bits : {8, 15, 16, 31, 32, 40}) {
    for (const int64_t size : {int64_t{1} << bits, (int64_t{1} << bits) + 1}) {
      io::save(path, {{"x", sparse_coo_tensor(tensor({{size - 1}}), ones(1), {size})}});
      EXPECT_EQ(io::load(path).at("x").indices().item<int64_t>(), size - 1);
    }
  }
}

TEST(Safetensors, AnIndexLoadsAllOfItsShards) {
  const std::string folder = testing::TempDir() + "indexed/";
  std::filesystem::create_directory(folder);
  io::save(folder + "first", {{"a", tensor(1)}});
  io::save(folder + "second", {{"b", tensor(2)}, {"c", sparse_eye(2)}});
  const auto load = [&](const std::string& weight_map) {
    std::ofstream(folder + "model.safetensors.index.json")
        << R"({"metadata": {"total_size": 9}, "weight_map": )" << weight_map << '}';
    return io::load(folder + "model.safetensors.index.json");
  };
  const StateDict all =
      load(R"({"a": "first", "b": "second", "c:indices": "second", "c:values": "second"})");
  EXPECT_TRUE(all.size() == 3 && holds(all.at("a"), 1) && holds(all.at("b"), 2));
  EXPECT_ERROR(load(R"({"b": "first"})"), "says that b is in first");
  EXPECT_ERROR(load(R"({"a": "../indexed/first"})"), "outside its folder");
  EXPECT_ERROR(load("[]"), "not the index of a model");
}

TEST(Safetensors, ASaveThroughALinkCreatesItsTarget) {
  const std::string folder = testing::TempDir() + "linked/";
  std::filesystem::remove_all(folder);
  std::filesystem::create_directory(folder);
  std::filesystem::create_symlink("target", folder + "middle");
  std::filesystem::create_symlink("middle", folder + "latest");
  io::save(folder + "latest", {{"x", ones(1)}});
  EXPECT_TRUE(std::filesystem::is_symlink(folder + "latest"));
  EXPECT_TRUE(holds(io::load(folder + "target").at("x"), {1}));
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
