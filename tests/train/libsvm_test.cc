#include <fstream>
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
}

TEST(Libsvm, ReadsWhatScikitLearnWrites) {
  EXPECT_TRUE(holds(read("1 0:4 2:1#note\n0 1:1e-400").features, {{4, 0, 1}, {0, 0, 0}}));
}

TEST(Libsvm, ARowWithoutAQueryIdHasMinusOne) {
  EXPECT_FALSE(read("1 1:1\n").query_ids.defined());
  EXPECT_TRUE(holds(read("1 qid:4 1:1\n2 1:2\n3\n").query_ids, {4, -1, -1}));

  std::string text;
  for (int row = 0; row < 100'000; ++row) text += "1 1:1\n";
  EXPECT_TRUE(holds(read(text + "1 qid:4 1:1\n").query_ids.slice(0, -2), {-1, 4}));
}

TEST(Libsvm, ANumberTooSmallIsZeroAndOneTooLargeIsAnError) {
  EXPECT_TRUE(holds(read("1 1:1e-99999 2:-1E-99999 3:2").features, {{0, 0, 2}}));
  EXPECT_ERROR(read("1 1:1e999"), "does not fit");
  EXPECT_ERROR(read("1 1:1e99999"), "does not fit");
  EXPECT_ERROR(read("1 1:" + std::string(6000, '9') + "e-1"), "does not fit");
}

TEST(Libsvm, ReadsSetsOfLabelsAsASparseMatrix) {
  for (const std::string counts : {"", "2 2 4\n"}) {
    const auto [features, labels, query_ids] = read(counts + "0,3 1:5\n 2:6\n");
    EXPECT_TRUE(holds(features, {{5, 0}, {0, 6}}));
    EXPECT_TRUE(labels.is_sparse() && holds(labels, {{1, 0, 0, 1}, {0, 0, 0, 0}}));
  }
  EXPECT_ERROR(read("0,1 1:1\n-1 1:1"), ":2: in a file whose rows have sets of labels");
  EXPECT_ERROR(read("3 2 4\n0,1 1:1\n"), "too short for the 3 rows");
}

// Python's gzip and bz2 packed "1 2:3\n".
TEST(Libsvm, ReadsPackedFilesOfSeveralStreams) {
  for (const std::string_view packed :
       {std::string_view("\037\213\010\000\000\000\000\000\002\003\063\124\060\262\062\346\002\000"
                         "\355\206\105\330\006\000\000\000",
                         26),
        std::string_view("\102\132\150\071\061\101\131\046\123\131\344\124\016\251\000\000\001\130"
                         "\000\000\020\100\000\070\020\040\000\041\200\014\002\307\066\342\356\110"
                         "\247\012\022\034\212\201\325\040",
                         44)}) {
    EXPECT_TRUE(holds(read(std::string(packed) + std::string(packed)).features, {{0, 3}, {0, 3}}));
    EXPECT_ERROR(read(packed.substr(0, packed.size() - 3)), "damaged or cut short");
  }
}

TEST(Libsvm, AFileWithoutRowsIsAnError) {
  EXPECT_ERROR(read(""), "no rows");
  EXPECT_ERROR(read("# only a comment\n"), "no rows");
}

TEST(Libsvm, ErrorsGiveTheFileTheLineAndTheCause) {
  EXPECT_ERROR(read("1 1:1\r\n1 0:1", {.zero_based = false}),
               "sample.txt:2: index 0 is out of range: features count from 1");
  EXPECT_ERROR(read("1 3:1", {.features = 2}), ":1: index 3 is beyond the 2 features");
  EXPECT_ERROR(read("1;2 1:1"), "expected a label (a number), but found \"1;2\"");
  EXPECT_ERROR(read("1 4 5:1"), "a feature's index and a colon");
  EXPECT_ERROR(read("1 4:\n"), "found nothing");
  EXPECT_ERROR(read("1 4: 5:1\n"), "a feature's value");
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

TEST(Libsvm, FilesThatAreReadTogetherAreNumberedAlike) {
  const std::string test = testing::TempDir() + "test.svm";
  std::ofstream(test) << "2 1:7\n";
  const auto files = io::read_libsvm_files({file_of("0,1 0:4 2:1\n"), test});
  EXPECT_TRUE(holds(files[0].features, {{4, 0, 1}}));
  EXPECT_TRUE(holds(files[1].features, {{0, 7, 0}}));
  EXPECT_TRUE(holds(files[0].labels, {{1, 1, 0}}));
  EXPECT_TRUE(holds(files[1].labels, {{0, 0, 1}}));
}

}  // namespace

}  // namespace lacuna
