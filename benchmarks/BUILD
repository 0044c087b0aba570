load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")

# Lacuna's side. peer/build.sh compiles the same programs against libtorch.
cc_library(
    name = "side",
    srcs = ["lacuna_side.cc"],
    hdrs = [
        "inputs.h",
        "memory.h",
        "side.h",
    ],
    visibility = ["//benchmarks:__subpackages__"],
    deps = ["//:lacuna"],
)

cc_library(
    name = "workloads",
    srcs = ["workloads.cc"],
    hdrs = ["workloads.h"],
    deps = [":side"],
)

cc_binary(
    name = "time_workload",
    srcs = ["time_workload.cc"],
    deps = [":workloads"],
)

cc_binary(
    name = "time_kernels",
    srcs = ["time_kernels.cc"],
    deps = [":side"],
)

[
    cc_binary(
        name = "time_" + name,
        srcs = ["time_%s.cc" % name],
        deps = [":side"],
    )
    for name in [
        "jacobian",
        "solve",
        "sparsity",
    ]
]

cc_binary(
    name = "time_hash_embedding",
    srcs = ["time_hash_embedding.cc"],
    deps = [":side"],
)

cc_library(
    name = "counts",
    testonly = True,
    hdrs = ["counts.h"],
    visibility = ["//tests/devices:__pkg__"],
    deps = [
        ":workloads",
        "//tests/simulator",
    ],
)

cc_binary(
    name = "count_launches",
    testonly = True,
    srcs = ["count_launches.cc"],
    deps = [
        ":counts",
        "//tests/simulator:whole_program",
    ],
)

cc_binary(
    name = "time_operations",
    testonly = True,
    srcs = [
        "cases.h",
        "time_operations.cc",
        "//tests/operations:rows",
    ],
    deps = [
        ":side",
        "//tests/operations:plain",
        "@google_benchmark//:benchmark",
    ],
)

cc_binary(
    name = "time_beside_eigen",
    srcs = [
        "cases.h",
        "time_beside_eigen.cc",
    ],
    deps = [
        "//:lacuna",
        "@google_benchmark//:benchmark",
        "@lacuna_eigen",
    ],
)
