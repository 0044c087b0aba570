#include <functional>
#include <memory>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include "lacuna/engine/hooks.h"
#include "lacuna/engine/linear_nodes.h"
#include "lacuna/engine/recomputation.h"
#include "lacuna/engine/variable_state.h"
#include "tests/safety/models.h"
#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

// What a user's code throws need not be an exception of the standard library.
struct Mishap {};

std::vector<engine::Node*> nodes_of(const Tensor& output) {
  std::vector nodes = {edge_of(output).node.get()};
  std::set seen = {nodes[0]};
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const engine::Edge& edge : nodes[i]->edges()) {
      if (edge && seen.insert(edge.node.get()).second) nodes.push_back(edge.node.get());
    }
  }
  return nodes;
}

// A node that throws, to be put in the middle of an edge.
class Saboteur final : public engine::Node {
 public:
  static void put_in(const engine::Edge& edge) {
    const auto saboteur = Ref<Saboteur>::make();
    saboteur->add_input(edge);
    const_cast<engine::Edge&>(edge) =
        saboteur->add_output(value_of("test", engine::zeros_for(edge.spec())));
  }

  std::string_view name() const override { return "saboteur"; }
  void backward(const engine::BackwardCall& /*call*/) override { throw Mishap(); }
};

class Throwing : public testing::TestWithParam<Model> {
 protected:
  // `sabotage(loss, n)` makes the n-th place of a graph throw, and returns false if there is none.
  template <class Sabotage>
  void expect_each_to_lose_nothing(const Sabotage& sabotage) {
    const Training expected = GetParam().start();
    expected.loss().backward();
    expected.gradients();  // sums a table's, as each trial does
    expected.loss().backward();
    int64_t faults = 0;
    for (size_t place = 0;; ++place) {
      const Training training = GetParam().start();
      training.loss().backward();
      const auto gradients = training.gradients();
      const Tensor loss = training.loss();
      if (!sabotage(loss, place)) break;

      const Device device = resolve(default_device().type());
      const Stream stream = current_stream(default_device());
      try {
        loss.backward();
        continue;  // no gradient goes that way
      } catch (const Mishap&) {
        ++faults;
      }
      SCOPED_TRACE(place);
      EXPECT_TRUE(GradMode::is_enabled() && !engine::is_recomputing());
      EXPECT_EQ(resolve(default_device().type()), device);
      EXPECT_EQ(current_stream(default_device()), stream);
      EXPECT_TRUE(training.gradients() == gradients);
      training.loss().backward();
      ASSERT_TRUE(training.gradients() == expected.gradients());
    }
    EXPECT_GT(faults, 10);
    RecordProperty("faults", std::to_string(faults));
  }
};

INSTANTIATE_TEST_SUITE_P(, Throwing, testing::ValuesIn(all_models()), AsPrinted());

TEST_P(Throwing, FromAHookOnEachNodeLosesNothing) {
  expect_each_to_lose_nothing([](const Tensor& loss, size_t place) {
    const std::vector nodes = nodes_of(loss);
    if (place == nodes.size()) return false;
    // Only once, since a leaf's hook outlives the graph.
    const auto run = [is_armed = true](engine::Variable grad) mutable {
      if (std::exchange(is_armed, false)) throw Mishap();
      return grad;
    };
    nodes[place]->hooks().add(
        {0, std::make_shared<std::function<engine::Variable(engine::Variable)>>(run), true});
    return true;
  });
}

TEST_P(Throwing, FromANodeOnEachEdgeLosesNothing) {
  expect_each_to_lose_nothing([](const Tensor& loss, size_t place) {
    for (const engine::Node* node : nodes_of(loss)) {
      for (const engine::Edge& edge : node->edges()) {
        if (!edge || place-- > 0) continue;
        Saboteur::put_in(edge);
        return true;
      }
    }
    return false;
  });
}

}  // namespace

}  // namespace lacuna
