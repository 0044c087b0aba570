load("//tools:rules.bzl", "lacuna_test")

lacuna_test(
    name = "devices",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    deps = ["//benchmarks:counts"],
)
