load("//tools:rules.bzl", "lacuna_test")

lacuna_test(
    name = "train",
    srcs = glob(["*.cc"]),
    data = ["version_1.safetensors"],
    every_isa = True,
)
