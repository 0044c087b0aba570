load("//tools:rules.bzl", "lacuna_test")

lacuna_test(
    name = "solvers",
    srcs = glob(["*.cc"]),
    tags = ["threads"],
    deps = ["//:testing"],
)
