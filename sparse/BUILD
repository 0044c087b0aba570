load("//tools:rules.bzl", "eigen_defines", "lacuna_library", "lacuna_simd_library")
load("//tools/cuda:rules.bzl", "lacuna_toolkit_library")

# Patterns, sparse tensors and their kernels. It knows nothing of gradients. Each target can include
# only those above it in this file, and the back ends see no tensors.

package(default_visibility = [
    "//engine:__pkg__",
    "//tests:__subpackages__",
])

lacuna_library(
    name = "kernels",
    srcs = glob(["kernels/*.cc"]),
    hdrs = glob(["kernels/*.h"]),
    deps = ["//tensor:kernels"],
)

lacuna_library(
    name = "cpu_headers",
    hdrs = glob(["cpu/**/*.h"]),
    deps = [
        ":kernels",
        "//tensor:cpu_headers",
    ],
)

lacuna_simd_library(
    name = "simd",
    srcs = glob(["cpu/simd/*.cc"]),
    deps = [":cpu_headers"],
)

lacuna_library(
    name = "cpu",
    srcs = glob(["cpu/*.cc"]),
    kernels = True,
    deps = [
        ":cpu_headers",
        ":simd",
    ],
)

lacuna_library(
    name = "cuda_headers",
    hdrs = glob(["cuda/**/*.h"]),
    deps = [
        ":kernels",
        "//tensor:cuda",
    ],
)

lacuna_toolkit_library(
    name = "toolkit",
    srcs = glob([
        "cuda/toolkit/*.cc",
        "cuda/toolkit/*.cu",
    ]),
    otherwise = ["cuda/without_toolkit.cc"],
    deps = [":cuda_headers"],
)

lacuna_library(
    name = "cuda",
    srcs = ["cuda/backend.cc"],
    deps = [
        ":cuda_headers",
        ":toolkit",
    ],
)

lacuna_library(
    name = "patterns",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        ":kernels",
        "//tensor",
    ],
)

lacuna_library(
    name = "minimum_degree",
    srcs = glob(["eigen/*.cc"]),
    hdrs = glob(["eigen/*.h"]),
    implementation_deps = ["@lacuna_eigen"],
    kernels = True,
    local_defines = eigen_defines("solvers"),
    deps = [":patterns"],
)

lacuna_library(
    name = "direct",
    srcs = glob(["direct/*.cc"]),
    hdrs = glob(["direct/*.h"]),
    kernels = True,
    deps = [
        ":minimum_degree",
        ":patterns",
        "//tensor:cpu_headers",
    ],
)

lacuna_library(
    name = "sparse",
    srcs = glob(["algebra/*.cc"]),
    hdrs = glob(["algebra/*.h"]),
    deps = [
        ":cpu",
        ":cuda",
        ":direct",
        ":patterns",
        "//tensor:decompositions",
    ],
)
