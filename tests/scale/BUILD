load("//tools:rules.bzl", "lacuna_test")

# Large and real matrices, on the CPU.
lacuna_test(
    name = "scale",
    srcs = [
        "matrices_test.cc",
        "memory_test.cc",
    ],
    every_device = False,
    tags = ["native"],
    deps = ["@lacuna_eigen"],
)

# These have a process of their own, since the others measure its peak memory.
lacuna_test(
    name = "cost",
    srcs = [
        "caches_test.cc",
        "cost_test.cc",
    ],
    every_device = False,
    tags = ["native"],
)
