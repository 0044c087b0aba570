load("//tools:rules.bzl", "lacuna_test")

lacuna_test(
    name = "train",
    srcs = glob(["*.cc"]),
    every_isa = True,
)
