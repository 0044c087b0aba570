load("//tools:rules.bzl", "lacuna_library", "lacuna_simd_library")

# Modules, optimizers, files and the profiler.

lacuna_library(
    name = "checksum_header",
    hdrs = ["io/checksum.h"],
    deps = [
        "//autograd",
        "@xxhash",
    ],
)

lacuna_simd_library(
    name = "simd",
    srcs = glob(["io/simd/*.cc"]),
    visibility = ["//tests:__subpackages__"],
    deps = [":checksum_header"],
)

lacuna_library(
    name = "train",
    srcs = glob(
        ["**/*.cc"],
        exclude = ["io/simd/*"],
    ),
    hdrs = glob(
        ["**/*.h"],
        exclude = ["io/checksum.h"],
    ),
    implementation_deps = [
        ":checksum_header",
        ":simd",
        "@bzip2//:bz2",
        "@nlohmann_json//:json",
        "@zlib",
    ],
    visibility = [
        "//:__pkg__",
        "//train/distributed:__pkg__",
    ],
    deps = ["//autograd"],
)
