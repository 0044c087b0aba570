#include <fstream>
#include <sstream>
#include <string>
#include <string_view>

#include "tests/support/expect.h"
#include "tests/support/files.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

Tensor read_matrix(std::string_view bytes) { return io::read_matrix_market(file_of(bytes)); }

TEST(MatrixMarket, ReadsEachFormatFieldAndSymmetry) {
  const Tensor real =
      read_matrix("%%MatrixMarket matrix coordinate real general\n2 3 3\n2 3 1.5\n1 1 2\n2 3 1\n");
  EXPECT_EQ(real.layout(), kSparse);
  EXPECT_EQ(real.dtype(), kDouble);
  EXPECT_TRUE(holds(real, {{2, 0, 0}, {0, 0, 2.5}}));

  const Tensor pattern =
      read_matrix("%%MatrixMarket matrix coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n");
  EXPECT_EQ(pattern.dtype(), kDouble);
  EXPECT_TRUE(holds(pattern, {{1, 1}, {1, 0}}));

  const Tensor array =
      read_matrix("%%MatrixMarket matrix array integer general\n2 2\n1\n2\n3\n4\n");
  EXPECT_EQ(array.layout(), kStrided);
  EXPECT_EQ(array.dtype(), kLong);
  EXPECT_TRUE(holds(array, {{1, 3}, {2, 4}}));

  EXPECT_TRUE(holds(read_matrix("%%MatrixMarket matrix array real skew-symmetric\n2 2\n7\n"),
                    {{0, -7}, {7, 0}}));
}

TEST(MatrixMarket, ReadsAFileAsPeopleSaveIt) {
  EXPECT_TRUE(
      holds(read_matrix("\xEF\xBB\xBF%%MATRIXMARKET Matrix Coordinate Real General\r\n"
                        "% a comment\r\n\r\n  1\t2 2 \r\n+1 1 1.0E+3\r\n% another\r\n1 2 +.5"),
            {{1000, 0.5}}));
}

TEST(MatrixMarket, ErrorsGiveTheFileTheLineAndTheCause) {
  const std::string banner = "%%MatrixMarket matrix coordinate real general\n";
  EXPECT_ERROR(read_matrix(banner + "2 2 1\n3 1 1\n"),
               "sample.txt:3: a row index must be from 1 to 2, but is 3");
  EXPECT_ERROR(read_matrix(banner + "2 2 1\n1 1 1,5\n"),
               ":3: expected a value (a number), but found \"1,5\"");
  EXPECT_ERROR(read_matrix(banner + "2 2 2\n1 1 1\n"), "ends after 1 of its 2 entries");
  EXPECT_ERROR(read_matrix(banner + "2 2 1\n1 1 1\n2 2 2\n"), ":4: there are more entries");
  EXPECT_ERROR(read_matrix(banner + "9 9 99999999999\n"), "too short");
  EXPECT_ERROR(read_matrix("%%MatrixMarket matrix coordinate complex general\n"), "\"complex\"");
  EXPECT_ERROR(read_matrix("\xFF\xFE%"), "the file is UTF-16");
  EXPECT_ERROR(io::read_matrix_market("no/such.mtx"), "cannot read no/such.mtx: No such file");
}

TEST(MatrixMarket, WhatIsWrittenReadsBackExactly) {
  const std::string path = file_of("");
  for (const Tensor& x : {skewed_matrix(3000, 2000, 50'000).to_sparse_csc(), randn({3, 2}),
                          randint(INT64_MAX, {2, 2}), ones({2, 3}).to_sparse(1)}) {
    io::write_matrix_market(path, x);
    const Tensor read_back = io::read_matrix_market(path);
    EXPECT_EQ(read_back.is_sparse(), x.is_sparse());
    EXPECT_TRUE(equal(read_back, x.cpu()));
  }
}

TEST_F(RealData, MatrixMarketFilesReadAsSciPyReadsThem) {
  for (const std::string folder : {"mtx_format/", "matrices/"}) {
    std::ifstream table(path(folder + "EXPECTED.tsv"));
    std::string line;
    ASSERT_TRUE(std::getline(table, line));
    while (std::getline(table, line)) {
      SCOPED_TRACE(line);
      std::string name;
      Numbers expected(4);
      std::istringstream(line) >> name >> expected[0] >> expected[1] >> expected[2] >> expected[3];
      if (name.starts_with("invalid_")) {
        EXPECT_ERROR(io::read_matrix_market(path(folder + name)), name + ":");
        continue;
      }
      const Tensor a = io::read_matrix_market(path(folder + name));
      if (line.ends_with("error")) continue;  // only SciPy's strictness rejects it
      EXPECT_EQ(a.size(0), expected[0]);
      EXPECT_EQ(a.size(1), expected[1]);
      EXPECT_NEAR(a.sum().item<double>(), expected[2], 1e-12 * expected[3]);
      EXPECT_NEAR(a.abs().sum().item<double>(), expected[3], 1e-12 * expected[3]);
    }
  }
}

TEST(MatrixMarket, ReadsWhatSciPyWritesAndReads) {
  const auto read_text = [](std::string_view text) {
    return io::read_matrix_market(file_of(text));
  };
  const Tensor counts =
      read_text("%%MatrixMarket matrix coordinate unsigned-integer general\n2 2 2\n1 2 4\n2 1 7\n");
  EXPECT_TRUE(counts.dtype() == kLong && holds(counts, {{0, 4}, {7, 0}}));
  EXPECT_TRUE(holds(read_text("%MatrixMarket matrix array double general\n2 1\n1.5D+2\n1e-999\n"),
                    {{150}, {0}}));
  EXPECT_TRUE(holds(read_text("%%MatrixMarket matrix array integer general\n1 1\n3.0\n"), {{3}}));
}

TEST(MatrixMarket, IgnoresFurtherWordsWhereSciPyDoes) {
  const std::string banner = "%%MatrixMarket matrix ";
  EXPECT_TRUE(holds(
      read_matrix(banner + "coordinate real general mine\n1 2 2\n1 2 3 4 x\r1 1 5 % y"), {{5, 3}}));
  EXPECT_TRUE(
      holds(read_matrix(banner + "coordinate pattern general\n1 2 1\n1 2 3.5\n"), {{0, 1}}));
  EXPECT_TRUE(holds(read_matrix(banner + "array real general\n2 1\n1 9\n2 9\n"), {{1}, {2}}));
  EXPECT_ERROR(read_matrix(banner + "array real general\n2 1\n1 2\n"),
               "ends after 1 of its 2 entries");
  EXPECT_ERROR(read_matrix(banner + "coordinate real general\n1 1 1 7\n1 1 1\n"),
               ":2: expected the end");
}

// Python's gzip packed the first file above.
TEST(MatrixMarket, ReadsAPackedFile) {
  EXPECT_TRUE(holds(io::read_matrix_market(file_of(std::string_view(
                        "\037\213\010\000\000\000\000\000\002\003\123\125\365\115\054\051\312\254"
                        "\360\115\054\312\116\055\121\310\005\163\024\222\363\363\213\122\062\363"
                        "\022\113\122\025\112\363\212\063\323\363\122\123\164\063\363\112\122\323"
                        "\123\213\024\322\123\363\122\213\022\163\270\214\024\200\220\313\020\110"
                        "\232\000\331\206\012\346\134\000\032\254\037\363\114\000\000\000",
                        88))),
                    {{0, 4}, {7, 0}}));
}

}  // namespace
}  // namespace lacuna
