load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "gtest",
    srcs = glob([
        "libgmock.so.*",
        "libgtest.so.*",
    ]),
    hdrs = glob([
        "gmock/**",
        "gtest/**",
    ]),
    includes = ["."],
)

cc_library(
    name = "gtest_main",
    srcs = glob(["libgtest_main.so.*"]),
    deps = [":gtest"],
)
