load("@rules_cc//cc:defs.bzl", "cc_binary")

cc_binary(
    name = "time_bags",
    srcs = ["time_bags.cc"],
    deps = [
        "//benchmarks:side",
        "//train/distributed",
    ],
)
