#include <cmath>

#include <gtest/gtest.h>

#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna::metrics {
namespace {

TEST(Metrics, AccuracyTakesClassesOrTheirScores) {
  const Tensor labels = tensor({1, 0, 2, 0});
  EXPECT_EQ(accuracy(tensor({1, 1, 2, 0}), labels), 0.75);
  EXPECT_EQ(accuracy(tensor({{0., 1., 0.}, {2., 2., 0.}, {3., 0., 1.}, {0., 1., 0.}}), labels),
            0.5);
  EXPECT_EQ(accuracy(tensor({true, false}), tensor({1.0, 1.0})), 0.5);
  EXPECT_ERROR(accuracy(tensor({0.9, 0.2}), tensor({1, 0})), "threshold");
  EXPECT_ERROR(accuracy(labels, labels.unsqueeze(1)), "shape");
  EXPECT_ERROR(accuracy(zeros(0), zeros(0)), "nothing to measure");
}

TEST(Metrics, AucIsTheShareOfPairsInOrder) {
  for (const DType dtype : {kFloat, kBFloat16, kLong}) {
    const Tensor labels = rand(200) < 0.3;
    const Tensor scores = (randint(6, 200) + labels).to(dtype);
    const Tensor pairs = labels.unsqueeze(1) * ~labels;
    const Tensor wins = (scores.unsqueeze(1) > scores) + 0.5 * (scores.unsqueeze(1) == scores);
    EXPECT_DOUBLE_EQ(auc(scores, labels),
                     (wins * pairs).sum().item<double>() / pairs.sum().item<double>());
  }
  EXPECT_EQ(auc(tensor({-HUGE_VAL, -HUGE_VAL, -0.0, 0.0}), tensor({0, 1, 1, 0})), 0.5);
  EXPECT_ERROR(auc(tensor({1, 2}), tensor({1, 1})), "all labels are 1");
  EXPECT_ERROR(auc(tensor({1, 2}), tensor({1, -1})), "label 1 is -1");
  EXPECT_ERROR(auc(tensor({1.0F, NAN}), tensor({1, 0})), "NaN");
}

TEST(Metrics, RecallAndNdcgAverageTheRowsThatHaveARelevantItem) {
  const Tensor scores = tensor({{4.0, 3.0, 2.0, 1.0},
                                {1.0, 2.0, 3.0, 4.0},
                                {5.0, 5.0, 5.0, 0.0},
                                {-HUGE_VAL, 1.0, -HUGE_VAL, -HUGE_VAL}});
  const Tensor graded = tensor(
      {{0.0, 1.0, 3.0, 2.0}, {0.0, 0.0, 0.0, 0.0}, {1.0, 0.0, 0.0, 0.0}, {1.0, 0.0, 0.0, 0.0}});
  const double second = 1 / std::log2(3);
  for (const Layout layout : {kStrided, kSparse, kSparseCsr, kSparseCsc}) {
    const Tensor relevance = in_layout(graded, layout);
    EXPECT_DOUBLE_EQ(recall_at_k(scores, relevance, 2), (1.0 / 3 + 1 + 0) / 3);
    EXPECT_DOUBLE_EQ(recall_at_k(scores, relevance, 99), 2.0 / 3);
    EXPECT_DOUBLE_EQ(ndcg_at_k(scores, relevance, 2), (second / (3 + 2 * second) + 1 + 0) / 3);
  }
  EXPECT_DOUBLE_EQ(recall_at_k(scores, graded > 1, 3), 0.5);
  EXPECT_ERROR(recall_at_k(scores, graded, 0), "k must be positive");
  EXPECT_ERROR(ndcg_at_k(scores, -graded, 1), "not negative");
  EXPECT_ERROR(ndcg_at_k(scores, graded.to_sparse() * 0, 1), "no row has a relevant item");
}

}  // namespace
}  // namespace lacuna::metrics
