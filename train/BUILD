load("//tools:rules.bzl", "lacuna_library", "lacuna_simd_library")

# Modules, optimizers, files and the profiler.

package(default_visibility = [
    "//:__pkg__",
    "//tests:__subpackages__",
    "//train/distributed:__pkg__",
])

lacuna_library(
    name = "api",
    hdrs = glob([
        "*.h",
        "*/*.h",
    ]),
    deps = ["//autograd:api"],
)

lacuna_library(
    name = "headers",
    hdrs = glob(["*/internal/*.h"]),
    deps = [
        ":api",
        "//autograd",
    ],
)

lacuna_simd_library(
    name = "simd",
    srcs = glob(["io/internal/simd/*.cc"]),
    deps = [
        ":headers",
        "@xxhash",
    ],
)

lacuna_library(
    name = "train",
    srcs = glob(
        ["**/*.cc"],
        exclude = ["io/internal/simd/*"],
    ),
    implementation_deps = [
        ":simd",
        "@bzip2//:bz2",
        "@fast_float",
        "@nlohmann_json//:json",
        "@zlib",
    ],
    deps = [":headers"],
)
