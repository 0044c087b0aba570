load("//tools:rules.bzl", "lacuna_test")

lacuna_test(
    name = "interop",
    srcs = glob(["*.cc"]),
    every_device = False,
    deps = [
        "@dlpack",
        "@lacuna_eigen",
    ],
)
