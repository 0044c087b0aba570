load("//tools:rules.bzl", "lacuna_library")

# Training on several processes, over MPI. The rest of Lacuna does not depend on it.

lacuna_library(
    name = "api",
    hdrs = glob(["*.h"]),
    deps = [
        "//train:api",
        "@lacuna_mpi//:mpi",
    ],
)

lacuna_library(
    name = "headers",
    hdrs = glob(["internal/*.h"]),
    visibility = ["//tests:__subpackages__"],
    deps = [
        ":api",
        "//train",
    ],
)

lacuna_library(
    name = "distributed",
    srcs = glob(["**/*.cc"]),
    implementation_deps = [":headers"],
    visibility = ["//visibility:public"],
    deps = [":api"],
)
