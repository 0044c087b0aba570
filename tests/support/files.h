#pragma once

#include <cstdlib>
#include <fstream>
#include <string>
#include <string_view>

#include <gtest/gtest.h>

namespace lacuna {

/// Tests on the public data sets, which are skipped where LACUNA_DATA does not name their folder.
class RealData : public testing::Test {
 protected:
  void SetUp() override {
    const char* folder = std::getenv("LACUNA_DATA");
    if (!folder || !*folder) GTEST_SKIP() << "LACUNA_DATA names no folder of real data";
  }

  static std::string path(const std::string& name) {
    return std::getenv("LACUNA_DATA") + ("/" + name);
  }
};

/// The path of a temporary file that holds exactly these bytes.
inline std::string file_of(std::string_view bytes) {
  std::string path = testing::TempDir() + "sample.txt";
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

inline std::string bytes_of(const std::string& path) {
  return {std::istreambuf_iterator<char>(std::ifstream(path, std::ios::binary).rdbuf()), {}};
}

}  // namespace lacuna
