#include <sys/wait.h>

#include <array>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <string>

#include "tests/support/expect.h"
#include "tests/support/files.h"

namespace lacuna {
namespace {

struct Outcome {
  // The number that ends the output, after the given label.
  double score(const std::string& label) const {
    const size_t at = output.rfind('\n' + label + ": ");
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
  EXPECT_GT(run("sage").score("test accuracy"), 0.9);
  EXPECT_GT(run("recommender").score("recall@20"), 0.3);
  EXPECT_GT(run("logistic").score("test accuracy"), 0.95);
  EXPECT_GT(run("clicks").score("auc"), 0.8);
}

TEST(Examples, DistilAPrunedModel) {
  const Outcome outcome = run("prune --epochs 4");
  EXPECT_LT(outcome.score("relative error after distilling"),
            0.9 * outcome.score("relative error after pruning"));
}

TEST(Examples, NameWhatIsWrongWithAModelsFolder) {
  const auto expect_refusal = [](const std::string& config, const std::string& message) {
    const std::filesystem::path folder = std::filesystem::path(file_of("")).parent_path();
    std::ofstream(folder / "config.json") << config;
    const Outcome outcome = run("prune --model " + folder.string());
    EXPECT_TRUE(outcome.status == 1 && outcome.output.contains(message)) << outcome.output;
  };
  expect_refusal("{", "config.json: [json.exception.parse_error");
  expect_refusal("\xEF\xBB\xBF{\"model_type\": \"roberta\"}\r\n",
                 "model_type is roberta, but only bert");
  expect_refusal("{}", "vocab_size");
}

// The label is 1 where the last id is "a". Other fields are empty in turn.
std::string click_lines(int count, const std::string& ending = "\n") {
  std::string text;
  for (int line = 0; line < count; ++line) {
    const bool is_click = line % 3 == 0;
    text += is_click ? '1' : '0';
    for (int field = 1; field < 39; ++field)
      text += (line + field) % 7 == 0 ? "\t" : field <= 13 ? "\t-2" : "\tFFe1c0d9";
    text += (is_click ? "\ta" : "\t") + ending;
  }
  return text;
}

TEST(Examples, ReadClicksInCriteosFormat) {
  const auto run_on = [](const std::string& text) {
    return run("clicks --epochs 30 --data " + file_of(text));
  };
  EXPECT_EQ(run_on(click_lines(300)).score("auc"), 1);
  EXPECT_EQ(run_on("\xEF\xBB\xBF" + click_lines(300, "\r\n") + "\r\n").score("auc"), 1);
  const auto expect_refusal = [&](const std::string& line, const std::string& message) {
    const Outcome outcome = run_on(click_lines(20) + line);
    EXPECT_TRUE(outcome.status == 1 && outcome.output.contains("line 21: " + message))
        << outcome.output;
  };
  expect_refusal("1,2,3", "expected 40 fields separated by tabs, but found 1");
  expect_refusal(std::string(39, '\t'), "field 1 is not a label");
  expect_refusal("0\t1x" + std::string(38, '\t'), "field 2 is not a number");
  expect_refusal("0" + std::string(39, '\t') + "g", "field 40 is not a hexadecimal id");
  EXPECT_TRUE(run("clicks --data nowhere").output.contains("cannot read nowhere"));
}

TEST(Examples, RecoverAConductivityFieldAndDrawIt) {
  const std::string picture = testing::TempDir() + "field.svg";
  EXPECT_LT(run("inverse_problem --out " + picture).score("relative error"), 0.15);
  const std::string svg = bytes_of(picture);
  EXPECT_TRUE(svg.starts_with("<svg") && svg.ends_with("</svg>\n") && svg.contains(">recovered<"));
}

TEST(Examples, RecoverAFieldInThreeDimensions) {
  EXPECT_LT(
      run("inverse_problem --dimensions 3 --epochs 4 --out /dev/null").score("relative error"),
      0.4);
}

// The continuous problem's solution is 0.797109 there.
TEST(Examples, SolveTheBratuProblem) {
  EXPECT_NEAR(run("newton").score("u at the centre"), 0.79711, 2e-5);
}

TEST(Examples, ScoreTheSameOnASimulatedDevice) {
  const auto expect_same = [](const std::string& command, const std::string& label) {
    EXPECT_NEAR(run(command + " --device cuda:1", "tests/examples/simulated_").score(label),
                run(command).score(label), 0.005);
  };
  expect_same("gcn --epochs 20", "test accuracy");
  expect_same("gcn --model gat --epochs 2", "test accuracy");
  expect_same("sage --nodes 1500 --epochs 2", "test accuracy");
  expect_same("recommender --epochs 1", "recall@20");
  expect_same("inverse_problem --epochs 1 --out /dev/null", "relative error");
}

constexpr std::array kEveryModel = {
    "gcn",         "gcn --model gat",        "sage",     "recommender --optimizer adamw",
    "recommender", "recommender --layers 2", "logistic", "inverse_problem --out /dev/null"};

TEST(Examples, GiveTheSameBitsOnAnyNumberOfThreads) {
  const std::string path = testing::TempDir() + "trained";
  for (std::string command : kEveryModel) {
    command += " --epochs 3 --save " + path + " --threads ";
    const auto trained_on = [&](const std::string& threads) {
      const Outcome outcome = run(command + threads);
      EXPECT_TRUE(outcome.status == 0 && outcome.output.contains(threads + " threads"))
          << outcome.output;
      return bytes_of(path);
    };
    const std::string expected = trained_on("1");
    EXPECT_TRUE(trained_on("2") == expected && trained_on("7") == expected) << command;
  }
}

TEST(Examples, ResumeToTheSameBitsAndDrawTheirCurves) {
  const std::string folder = testing::TempDir();
  for (const std::string command : kEveryModel) {
    const auto run_with = [&](std::initializer_list<std::string> parts) {
      EXPECT_EQ(run(std::accumulate(parts.begin(), parts.end(), command)).status, 0) << command;
    };
    run_with({" --epochs 4 --save ", folder, "whole"});
    run_with({" --epochs 2 --save ", folder, "part"});
    run_with({" --epochs 4 --resume ", folder, "part --save ", folder, "part --curve ", folder,
              "curve.svg"});
    EXPECT_TRUE(bytes_of(folder + "whole") == bytes_of(folder + "part")) << command;
    EXPECT_NE(bytes_of(folder + "curve.svg").find(">epoch 4<"), std::string::npos);
  }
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

double mean_accuracy(int seeds, const std::string& command) {
  double total = 0;
  for (int seed = 0; seed < seeds; ++seed)
    total += run(command + " --seed " + std::to_string(seed)).score("test accuracy");
  return total / seeds;
}

TEST_F(RealData, SampledNeighborhoodsTrainAsWellAsAPlainVersion) {
  EXPECT_GE(mean_accuracy(5, "sage --data '" + path("cora") + "'"), 0.86);
  EXPECT_GE(mean_accuracy(5, "sage --data '" + path("dblp") + "'"), 0.832);
}

TEST_F(RealData, GraphNetworksReachThePapersAccuracyOnCora) {
  EXPECT_GE(mean_accuracy(10, "gcn --data '" + path("cora") + "'"), 0.805);
  EXPECT_GE(mean_accuracy(10, "gcn --model gat --data '" + path("cora") + "'"), 0.815);
}

TEST_F(RealData, LogisticRegressionKnowsItsMushrooms) {
  const std::string stem = path("libsvm/agaricus");
  EXPECT_GE(run("logistic --train '" + stem + ".train.libsvm' --test '" + stem + ".test.libsvm'")
                .score("test accuracy"),
            0.99);
}

TEST_F(RealData, LightGcnPassesThePublishedFifthEpochOnGowalla) {
  EXPECT_GT(
      run("recommender --layers 3 --epochs 5 --data '" + path("gowalla") + "'").score("recall@20"),
      0.107);
}

TEST_F(RealData, RecommenderRecallsEnoughOnGowalla) {
  EXPECT_GE(run("recommender --epochs 10 --data '" + path("gowalla") + "'").score("recall@20"),
            0.125);
}

}  // namespace
}  // namespace lacuna
