#include <string>
#include <string_view>

#include <gtest/gtest.h>

#include "tests/support/expect.h"
#include "tests/support/files.h"

namespace lacuna {
namespace {

io::LibsvmData read(std::string_view text, const io::LibsvmOptions& options = {}) {
  return io::read_libsvm(file_of(text), options);
}

TEST(Libsvm, ReadsAFileAsPeopleSaveIt) {
  const auto [features, labels, query_ids] = read(
      "\xEF\xBB\xBF# comment\r\n+1 qid:7 3:1.0E+3\t1:+.5 3:1 # note\r\n\r\n-1 qid:8 \r\n2.5 qid:8 "
      "2:-2");
  EXPECT_EQ(features.layout(), kSparseCsr);
  EXPECT_TRUE(holds(features, {{0.5, 0, 1001}, {0, 0, 0}, {0, -2, 0}}));
  EXPECT_TRUE(holds(labels, {1, -1, 2.5}));
  EXPECT_TRUE(holds(query_ids, {7, 8, 8}));
  EXPECT_TRUE(holds(read("1 0:4", {.features = 2, .zero_based = true}).features, {{4, 0}}));
  EXPECT_EQ(read("").labels.numel(), 0);
}

TEST(Libsvm, ErrorsGiveTheFileTheLineAndTheCause) {
  EXPECT_ERROR(read("1 1:1\r\n1 0:1"),
               "sample.txt:2: index 0 is out of range: features count from 1, unless zero_based");
  EXPECT_ERROR(read("1 3:1", {.features = 2}), ":1: index 3 is beyond the 2 features");
  EXPECT_ERROR(read("1,2 1:1"), "expected a label (a number), but found \"1,2\"");
  EXPECT_ERROR(read("1 4 5"), "a feature's index and a colon");
  EXPECT_ERROR(read("1 4:\n"), "found nothing");
  EXPECT_ERROR(read("1 4: 5:1\n"), "a feature's value");
  EXPECT_ERROR(read("1 qid:1\n1 1:1"), ":2: either every row");
  EXPECT_ERROR(read("\x1F\x8B"), "compressed");
}

TEST(Libsvm, ALongFileKeepsItsOrderAndReportsItsFirstError) {
  std::string text;
  for (int row = 0; row < 100'000; ++row) text += std::to_string(row) + " 1:2 5:1\r\n";
  EXPECT_TRUE(equal(read(text).labels, arange(100'000, kCPU)));
  EXPECT_ERROR(read(text + "x\n" + text + "y\n"), ":100001: expected a label");
}

TEST_F(RealData, AgaricusHasItsPublishedShape) {
  const Tensor features = io::read_libsvm(path("libsvm/agaricus.train.libsvm")).features;
  EXPECT_EQ(features.sizes(), IntArrayRef({6513, 126}));
  EXPECT_EQ(features.nnz(), 143'286);
}

}  // namespace

}  // namespace lacuna
