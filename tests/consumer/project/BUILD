load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")

# A user's project. run.sh adds readme.cc and guide.cc from the manual, and supplies @eigen.

[
    cc_binary(
        name = name,
        srcs = [name + ".cc"],
        copts = ["-O0"],
        deps = ["@lacuna"],
    )
    for name in [
        "guide",
        "readme",
    ]
]

cc_binary(
    name = "program",
    testonly = True,
    srcs = [
        "engine/node.h",
        "program.cc",
    ],
    copts = ["-O0"],
    deps = [
        "@eigen",
        "@googletest//:gtest_main",
        "@lacuna",
        "@lacuna//:testing",
    ],
)

cc_binary(
    name = "ranks",
    srcs = ["distributed/ranks.cc"],
    deps = [
        "@lacuna",
        "@lacuna//train/distributed",
    ],
)

# It includes a private header, and must not compile.
cc_library(
    name = "trespass",
    srcs = ["trespass.cc"],
    tags = ["manual"],
    deps = ["@lacuna"],
)

cc_library(
    name = "decoy",
    hdrs = ["decoy/Eigen/Core"],
)

# It takes Eigen and MPI as Lacuna's own targets do.
cc_binary(
    name = "like_lacuna",
    srcs = ["distributed/like_lacuna.cc"],
    copts = ["-Idecoy"],
    tags = ["manual"],
    deps = [
        ":decoy",
        "@lacuna_eigen",
        "@lacuna_mpi//:mpi",
    ],
)
