load("//tools:rules.bzl", "lacuna_library")

# Modules, optimizers, files and the profiler.

lacuna_library(
    name = "train",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    implementation_deps = [
        "@bzip2//:bz2",
        "@nlohmann_json//:json",
        "@xxhash",
        "@zlib",
    ],
    visibility = [
        "//:__pkg__",
        "//train/distributed:__pkg__",
    ],
    deps = ["//autograd"],
)
