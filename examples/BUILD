load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")

package(default_visibility = ["//tests:__subpackages__"])

EXAMPLES = [source.removesuffix(".cc") for source in glob(["*.cc"])]

[
    cc_library(
        name = example + "_main",
        srcs = [example + ".cc"],
        linkstatic = True,
        deps = [
            "//:lacuna",
            "//examples/support",
        ] + (["//examples/bert"] if example == "prune" else []),
    )
    for example in EXAMPLES
]

[
    cc_binary(
        name = example,
        deps = [example + "_main"],
    )
    for example in EXAMPLES
]
