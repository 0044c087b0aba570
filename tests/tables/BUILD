load("//tools:rules.bzl", "lacuna_test")

lacuna_test(
    name = "tables",
    srcs = glob(["*.cc"]),
    every_isa = True,
)
