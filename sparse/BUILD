load("//tools:rules.bzl", "eigen_defines", "lacuna_library", "lacuna_simd_library")
load("//tools/cuda:rules.bzl", "lacuna_toolkit_library")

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
    name = "factorize",
    srcs = glob(["cpu/eigen/*.cc"]),
    implementation_deps = ["@lacuna_eigen"],
    kernels = True,
    local_defines = eigen_defines("solvers"),
    deps = [
        ":headers",
        "//tensor",
    ],
)

lacuna_toolkit_library(
    name = "toolkit",
    srcs = glob([
        "cuda/toolkit/*.cc",
        "cuda/toolkit/*.cu",
    ]),
    otherwise = ["cuda/without_toolkit.cc"],
    deps = [":headers"],
)

lacuna_library(
    name = "sparse",
    srcs = glob(
        [
            "*.cc",
            "cuda/*.cc",
            "ops/*.cc",
        ],
        exclude = ["cuda/without_toolkit.cc"],
    ),
    deps = [
        ":cpu",
        ":factorize",
        ":headers",
        ":toolkit",
        "//tensor",
    ],
)
