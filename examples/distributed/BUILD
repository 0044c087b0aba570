load("@rules_cc//cc:defs.bzl", "cc_binary")

[
    cc_binary(
        name = source.removesuffix(".cc"),
        srcs = [source],
        visibility = ["//tests:__subpackages__"],
        deps = [
            "//:lacuna",
            "//examples/support",
            "//train/distributed",
        ],
    )
    for source in glob(["*.cc"])
]
