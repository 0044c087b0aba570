load("//tools:rules.bzl", "lacuna_test")

lacuna_test(
    name = "autograd",
    srcs = glob(["*.cc"]),
    deps = ["//:testing"],
)
