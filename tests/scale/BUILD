load("//tools:rules.bzl", "lacuna_test")

# Large and real matrices, on the CPU.
lacuna_test(
    name = "scale",
    srcs = glob(["*.cc"]),
    every_device = False,
    deps = ["@eigen"],
)
