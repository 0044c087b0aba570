load("//tools:rules.bzl", "lacuna_library")

# The public Tensor, its operations and their derivatives.

lacuna_library(
    name = "autograd",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    visibility = [
        "//:__pkg__",
        "//train:__subpackages__",
    ],
    deps = ["//engine"],
)
