load("//tools:rules.bzl", "lacuna_test")

lacuna_test(
    name = "sparse",
    srcs = glob(["*.cc"]),
    every_isa = True,
)
