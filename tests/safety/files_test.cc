#include "tests/support/files.h"

#include <chrono>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <thread>

#include <gtest/gtest.h>

#include "lacuna/train/io/internal/file.h"
#include "tests/safety/child.h"
#include "tests/support/expect.h"

namespace lacuna {
namespace {

std::string with_length(const std::string& header) {
  const uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + header;
}

std::string repeated(std::string_view text, int64_t count) {
  std::string all(text);
  while (all.size() < count * text.size()) all += all;
  return all.substr(0, count * text.size());
}

void expect_under_a_gigabyte(const std::function<void()>& body) {
  const auto capped = [&] {
    rlim_t pages = 0;  // mapped already, which with CUDA's libraries is over a gigabyte
    std::ifstream("/proc/self/statm") >> pages;
    if (!kIsSanitized) set_limit(RLIMIT_AS, pages * getpagesize() + 900'000'000);
    body();
  };
  EXPECT_EQ(status_of(start_child(capped)), 0);
}

TEST(HostileFile, ThatPromisesMoreThanItHoldsIsRefusedAtOnce) {
  expect_under_a_gigabyte([] {
    const auto matrix = [](const std::string& rest) {
      return io::read_matrix_market(file_of("%%MatrixMarket matrix " + rest));
    };
    EXPECT_ERROR(matrix("coordinate real general\n9 9 4000000000000\n1 1 1\n"), "too short");
    EXPECT_ERROR(matrix("array real general\n2000000 2000000\n1\n"), "too short");
    EXPECT_ERROR(matrix("array real symmetric\n2000000 2000000\n1\n"), "too short");
    EXPECT_EQ(matrix("coordinate real symmetric\n3000000000 3000000000 1\n3000000000 1 1\n").nnz(),
              2);
    EXPECT_EQ(io::read_libsvm(file_of("1 4000000000000000000:1\n")).features.nnz(), 1);
    EXPECT_ERROR(io::load(file_of(std::string("\0\0\0\5\0\0\0\0{}", 10))),
                 "no room for the header");
    EXPECT_ERROR(
        io::load(file_of(with_length(
            R"({"x":{"dtype":"U8","shape":[80000000000],"data_offsets":[0,80000000000]}})"))),
        "cut short");
  });
}

TEST(HostileFile, WithAHeaderOfJunkCostsLittleMoreThanItsSize) {
  const int64_t count = kIsSanitized ? 100'000 : 30'000'000;
  expect_under_a_gigabyte([&] {
    for (const char* start : {R"({"x":[)", R"({"__metadata__":{"a":[)"})
      EXPECT_ERROR(io::load(file_of(with_length(start + repeated("{},", count)))), "load: ");
    EXPECT_ERROR(io::load(file_of(with_length(R"({"x":{"shape":[)" + repeated("11,", count)))),
                 "load: ");
    const std::string ours = R"({"__metadata__":{"lacuna.version":"1","lacuna.sparse":")";
    EXPECT_ERROR(io::load(file_of(with_length(ours + repeated("[[[", count) + "\"}}"))), "load: ");
  });
}

TEST(Checkpoint, OfVeryManyTensorsLoads) {
  StateDict tensors;
  for (int i = 0; i < (kIsSanitized ? 1000 : 200'000); ++i)
    tensors["layer." + std::to_string(i)] = tensor(i);
  const std::string path = file_of("");
  io::save(path, tensors);
  expect_under_a_gigabyte([&] { EXPECT_TRUE(holds(io::load(path).at("layer.999"), 999)); });
}

class KilledWhileSaving : public testing::Test {
 protected:
  static StateDict version(int number) {
    return {{"dense", full(100'000, number)},
            {"sparse", sparse_eye(5000) * number},
            {"version", tensor(number)}};
  }

  int version_on_disk() const {
    const StateDict found = io::load(path);
    const int number = found.at("version").item<int>();
    for (const auto& [name, expected] : version(number))
      EXPECT_TRUE(equal(found.at(name), expected));
    return number;
  }

  void SetUp() override {
    std::filesystem::create_directory(folder);
    io::save(path, version(1));
  }
  void TearDown() override { std::filesystem::remove_all(folder); }

  const std::string folder = testing::TempDir() + "killed";
  const std::string path = folder + "/run.safetensors";
};

// The system kills a process as its file reaches the limit.
TEST_F(KilledWhileSaving, AtAnyByteLeavesTheOldFile) {
  const auto size = static_cast<int64_t>(std::filesystem::file_size(path));
  for (int point = 0; point < 100; ++point) {
    const int status = status_of(start_child([&] {
      set_limit(RLIMIT_CORE, 0);
      set_limit(RLIMIT_FSIZE, (size - 1) * point * point / 99 / 99);
      io::save(path, version(2));
    }));
    ASSERT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ);
    ASSERT_EQ(version_on_disk(), 1);
  }
}

TEST_F(KilledWhileSaving, LeavesNothingOnceASaveSucceedsButAnotherWritersFile) {
  for (int kills = 0; kills < 3; ++kills) {
    status_of(start_child([&] {
      set_limit(RLIMIT_CORE, 0);
      set_limit(RLIMIT_FSIZE, 1000);
      io::save(path, version(2));
    }));
  }
  const auto files = [&] { return std::distance(std::filesystem::directory_iterator(folder), {}); };
  io::save(path, version(3));
  EXPECT_EQ(files(), 1);

  io::OutputFile under_way("save", path);
  io::save(path, version(4));
  EXPECT_EQ(files(), 2);
  under_way.commit();
}

TEST_F(KilledWhileSaving, AtAnyMomentLeavesTheOldFileOrTheNew) {
  std::set<int> seen;
  for (int point = 0; point < 100 || seen.size() < 2; ++point) {
    const pid_t child = start_child([&] {
      for (int number = 2 * point;; ++number) io::save(path, version(number));
    });
    std::this_thread::sleep_for(std::chrono::microseconds(150 * point));
    kill(child, SIGKILL);
    ASSERT_TRUE(WIFSIGNALED(status_of(child)));
    seen.insert(version_on_disk());
  }
}

}  // namespace

}  // namespace lacuna
