load("//tools:rules.bzl", "lacuna_test")

lacuna_test(
    name = "engine",
    srcs = glob(["*.cc"]),
)
