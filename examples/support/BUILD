load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "support",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    linkstatic = True,
    visibility = ["//examples:__subpackages__"],
    deps = ["//:lacuna"],
)
