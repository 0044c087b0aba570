load("//tools:rules.bzl", "lacuna_library")

# Training on several processes, over MPI. The rest of Lacuna does not depend on it.
lacuna_library(
    name = "distributed",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//visibility:public"],
    deps = [
        "//train",
        "@lacuna_mpi//:mpi",
    ],
)
