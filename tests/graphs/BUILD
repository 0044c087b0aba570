load("//tools:rules.bzl", "lacuna_test")

lacuna_test(
    name = "graphs",
    srcs = glob(["*.cc"]),
    tags = ["threads"],
    deps = ["//:testing"],
)
