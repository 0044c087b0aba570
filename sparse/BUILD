load("//tools:rules.bzl", "lacuna_library", "lacuna_simd_library")

# Patterns, sparse tensors and their kernels. It knows nothing of gradients.

package(default_visibility = [
    "//engine:__pkg__",
    "//tests:__subpackages__",
])

lacuna_library(
    name = "headers",
    hdrs = glob(["**/*.h"]),
    deps = ["//tensor:headers"],
)

lacuna_simd_library(
    name = "simd",
    srcs = glob(["cpu/simd/*.cc"]),
    deps = [":headers"],
)

lacuna_library(
    name = "cpu",
    srcs = glob(["cpu/*.cc"]),
    kernels = True,
    deps = [
        ":headers",
        ":simd",
        "//tensor",
    ],
)

lacuna_library(
    name = "sparse",
    srcs = glob([
        "*.cc",
        "ops/*.cc",
    ]),
    deps = [
        ":cpu",
        ":headers",
        "//tensor",
    ],
)
