load("//tools:rules.bzl", "eigen_defines", "lacuna_library", "lacuna_simd_library")
load("//tools/cuda:rules.bzl", "lacuna_toolkit_library")

# Devices, dtypes, memory and dense kernels. It knows nothing of sparsity or gradients. Each target
# can include only those above it in this file.

package(default_visibility = [
    "//sparse:__pkg__",
    "//tests:__subpackages__",
])

# The public headers, and what their inline functions need.
RUNTIME_API = glob(
    [
        "runtime/*.h",
        "support/*.h",
    ],
    exclude = [
        "support/lazy.h",
        "support/type_list.h",
    ],
) + [
    "runtime/host/host_memory.h",
    "runtime/host/size_class.h",
    "runtime/internal/deferred_work.h",
    "runtime/internal/ref.h",
    "runtime/internal/share.h",
]

lacuna_library(
    name = "runtime_api",
    hdrs = RUNTIME_API,
)

lacuna_library(
    name = "runtime_headers",
    hdrs = glob(
        [
            "runtime/**/*.h",
            "support/*.h",
        ],
        exclude = RUNTIME_API,
    ),
    deps = [":runtime_api"],
)

lacuna_toolkit_library(
    name = "runtime_toolkit",
    srcs = glob(["runtime/cuda/toolkit/*.cc"]),
    otherwise = ["runtime/cuda/without_toolkit.cc"],
    deps = [":runtime_headers"],
)

lacuna_library(
    name = "runtime",
    srcs = glob(
        [
            "runtime/*.cc",
            "runtime/*/*.cc",
        ],
        exclude = ["runtime/cuda/without_toolkit.cc"],
    ),
    kernels = True,
    linkopts = ["-pthread"],
    deps = [
        ":runtime_headers",
        ":runtime_toolkit",
    ],
)

lacuna_library(
    name = "api",
    srcs = glob(["types/*.cc"]),
    hdrs = glob(["types/*.h"]),
    visibility = ["//engine:__pkg__"],
    deps = [":runtime_api"],
)

lacuna_library(
    name = "kernels",
    hdrs = glob(["kernels/*.h"]),
    deps = [
        ":api",
        ":runtime",
    ],
)

lacuna_library(
    name = "cpu_headers",
    hdrs = glob(["cpu/**/*.h"]),
    deps = [":kernels"],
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
    name = "cuda_base",
    srcs = ["cuda/scratch.cc"],
    hdrs = glob([
        "cuda/**/*.h",
        "cuda/**/*.cuh",
    ]),
    deps = [":kernels"],
)

lacuna_toolkit_library(
    name = "toolkit",
    srcs = glob([
        "cuda/toolkit/*.cc",
        "cuda/toolkit/*.cu",
    ]),
    otherwise = ["cuda/without_toolkit.cc"],
    deps = [":cuda_base"],
)

lacuna_library(
    name = "cuda",
    srcs = glob(
        ["cuda/*.cc"],
        exclude = [
            "cuda/scratch.cc",
            "cuda/without_toolkit.cc",
        ],
    ),
    deps = [
        ":cuda_base",
        ":toolkit",
    ],
)

lacuna_library(
    name = "tensor",
    srcs = glob(["dense/*.cc"]),
    hdrs = glob([
        "dense/*.h",
        "meta/*.h",
    ]),
    deps = [
        ":cpu",
        ":cuda",
    ],
)

lacuna_library(
    name = "decompositions",
    srcs = glob(["eigen/*.cc"]),
    hdrs = glob(["eigen/*.h"]),
    implementation_deps = ["@lacuna_eigen"],
    local_defines = eigen_defines("solvers"),
    deps = [":tensor"],
)
