// What a program cannot do with a Tensor. This file includes only the public header.

#include <gtest/gtest.h>

#include "lacuna/lacuna.h"

namespace {

template <class T>
concept ReachesItsValue = requires(const T& x) { x.dense(""); } || requires(const T& x) {
  x.value("");
} || requires(const T& x) { dense_of("", x); };

template <class T>
concept RewiresItsGraph = requires(const T& x) { x.rebind(x); } || requires(const T& x) {
  x.edge();
} || requires(const T& x) { rebind(x, x); };

TEST(PublicHeaders, OfferNoWayRoundTheGraph) {
  EXPECT_FALSE(ReachesItsValue<lacuna::Tensor>);
  EXPECT_FALSE(RewiresItsGraph<lacuna::Tensor>);
}

}  // namespace
