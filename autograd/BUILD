load("//tools:rules.bzl", "lacuna_library")

# The public Tensor, its operations and their derivatives.

package(default_visibility = ["//train:__subpackages__"])

lacuna_library(
    name = "api",
    hdrs = glob([
        "*.h",
        "ops/*.h",
    ]),
    deps = ["//engine:api"],
)

lacuna_library(
    name = "autograd",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["internal/*.h"]),
    deps = [
        ":api",
        "//engine",
    ],
)
