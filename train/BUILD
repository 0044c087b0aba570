load("//tools:rules.bzl", "lacuna_library")

# Optimizers and files.

lacuna_library(
    name = "train",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:__pkg__"],
    deps = ["//autograd"],
)
