load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

# run.sh puts a copy of Eigen here.
cc_library(
    name = "own_eigen",
    hdrs = glob(["own_eigen/**"]),
    includes = ["own_eigen"],
)

cc_test(
    name = "program",
    srcs = [
        "engine/node.h",
        "program.cc",
    ],
    deps = [
        ":own_eigen",
        "@googletest//:gtest_main",
        "@lacuna",
        "@lacuna//:testing",
    ],
)
