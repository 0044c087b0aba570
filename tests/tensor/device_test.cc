#include <unordered_set>

#include "tests/support/expect.h"

namespace lacuna {
namespace {

TEST(Device, IsMadeFromAStringOrATypeAndAnIndex) {
  EXPECT_EQ(Device("cuda:1"), Device(kCUDA, 1));
  EXPECT_EQ(Device("cuda", 1), Device(kCUDA, 1));
  EXPECT_EQ(Device("cpu:0"), Device(kCPU));
  EXPECT_EQ(Device("meta").type(), kMeta);
  EXPECT_EQ(Device("cuda:256").index(), 256);
  EXPECT_FALSE(Device("cuda").has_index());
  EXPECT_NE(Device("cuda"), Device("cuda:0"));
}

TEST(Device, PrintsAndHashes) {
  EXPECT_EQ(Device(kCUDA, 3).str(), "cuda:3");
  EXPECT_EQ(testing::PrintToString(Device("cpu:0")), "cpu");
  EXPECT_EQ((std::unordered_set<Device>{"cpu", "cpu:0", "cuda", "cuda:0", "cuda:1"}).size(), 4);
}

TEST(Device, RefusesWhatIsMalformed) {
  for (const char* name : {"", "gpu", "CUDA", "cuda:", "cuda:-1", "cuda:1 cuda:2", "cuda:01",
                           "cuda:1x", "cuda: 1", "cuda:99999999999999999999", "cpu:1"}) {
    EXPECT_ERROR(Device(name), "Device: ") << name;
  }
  EXPECT_ERROR(Device("cuda:1", 1), "has an index already");
  EXPECT_ERROR(Device(kCUDA, -1), "out of range");
}

}  // namespace
}  // namespace lacuna
