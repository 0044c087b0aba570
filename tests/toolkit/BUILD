load("//tools:rules.bzl", "lacuna_test")
load("//tools/cuda:rules.bzl", "NEEDS_CUDA")

# Against the real libraries, in what needs no GPU.
lacuna_test(
    name = "toolkit",
    srcs = glob(["*.cc"]),
    every_device = False,
    tags = ["cuda"],
    target_compatible_with = NEEDS_CUDA,
    deps = [
        "//sparse:toolkit",
        "@lacuna_cuda//:libraries",
    ],
)
