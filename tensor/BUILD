load("//tools:rules.bzl", "lacuna_library", "lacuna_simd_library")
load("//tools/cuda:rules.bzl", "lacuna_toolkit_library")

# Devices, dtypes, memory and dense kernels. It knows nothing of sparsity or gradients.

package(default_visibility = [
    "//sparse:__pkg__",
    "//tests:__subpackages__",
])

lacuna_library(
    name = "headers",
    hdrs = glob([
        "**/*.h",
        "**/*.cuh",
    ]),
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
    linkopts = ["-pthread"],
    deps = [
        ":headers",
        ":simd",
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
    name = "tensor",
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
        ":headers",
        ":toolkit",
    ],
)
