load("//tools:rules.bzl", "lacuna_library")

# Variables, the graph and the backward pass. It knows nothing of particular operations.

lacuna_library(
    name = "engine",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//autograd:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = ["//sparse"],
)
