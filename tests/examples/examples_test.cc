#include <sys/wait.h>

#include <cstdio>
#include <fstream>
#include <string>

#include "tests/support/expect.h"
#include "tests/support/files.h"

namespace lacuna {
namespace {

struct Outcome {
  // The number that ends the output, after the given label.
  double score(const std::string& label) const {
    const size_t at = output.rfind('\n' + label + ": 0.");
    EXPECT_TRUE(status == 0 && at != std::string::npos) << output;
    return std::stod(output.substr(at + label.size() + 3));
  }

  std::string output;
  int status;
};

Outcome run(const std::string& command, const std::string& prefix = "examples/") {
  FILE* pipe = popen((prefix + command + " 2>&1").c_str(), "r");
  std::string output;
  for (int c = 0; (c = std::fgetc(pipe)) != EOF;) output += static_cast<char>(c);
  const int status = pclose(pipe);
  return {output, WEXITSTATUS(status)};
}

TEST(Examples, LearnWhatIsPlantedInGeneratedData) {
  EXPECT_GT(run("gcn").score("test accuracy"), 0.8);
  EXPECT_GT(run("recommender").score("recall@20"), 0.3);
}

TEST(Examples, RecoverAConductivityFieldAndDrawIt) {
  const std::string picture = testing::TempDir() + "field.svg";
  EXPECT_LT(run("inverse_problem --out " + picture).score("relative error"), 0.15);
  const std::string svg(std::istreambuf_iterator<char>(std::ifstream(picture).rdbuf()), {});
  EXPECT_TRUE(svg.starts_with("<svg") && svg.ends_with("</svg>\n") &&
              svg.find(">recovered<") != std::string::npos);
}

TEST(Examples, ScoreTheSameOnASimulatedDevice) {
  const auto expect_same = [](const std::string& command, const std::string& label) {
    EXPECT_NEAR(run(command + " --device cuda:1", "tests/examples/simulated_").score(label),
                run(command).score(label), 0.005);
  };
  expect_same("gcn --epochs 20", "test accuracy");
  expect_same("recommender --epochs 1", "recall@20");
  expect_same("inverse_problem --epochs 1 --out /dev/null", "relative error");
}

TEST(Examples, ExplainTheirFlagsAndTheirFailures) {
  for (const std::string name : {"gcn", "recommender"}) {
    EXPECT_TRUE(run(name + " --help").output.starts_with("usage: " + name));
    EXPECT_EQ(run(name + " --epochs many").status, 2);
    const Outcome missing = run(name + " --data nowhere");
    EXPECT_EQ(missing.status, 1);
    EXPECT_NE(missing.output.find("cannot read nowhere/"), std::string::npos);
  }
}

TEST_F(RealData, GcnReachesThePapersAccuracyOnCora) {
  double total = 0;
  for (int seed = 0; seed < 10; ++seed) {
    total += run("gcn --data '" + path("cora") + "' --seed " + std::to_string(seed))
                 .score("test accuracy");
  }
  EXPECT_GE(total / 10, 0.805);
}

TEST_F(RealData, RecommenderRecallsEnoughOnGowalla) {
  EXPECT_GE(run("recommender --epochs 10 --data '" + path("gowalla") + "'").score("recall@20"),
            0.125);
}

}  // namespace
}  // namespace lacuna
