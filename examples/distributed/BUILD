load("@rules_cc//cc:defs.bzl", "cc_binary")

cc_binary(
    name = "recommender",
    srcs = ["recommender.cc"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//:lacuna",
        "//examples/support",
        "//train/distributed",
    ],
)
