load("//tools:rules.bzl", "lacuna_test")

lacuna_test(
    name = "train",
    srcs = glob(["*.cc"]),
    data = glob(["*.safetensors"]),
    every_isa = True,
)
