load("@rules_cc//cc:defs.bzl", "cc_binary")

# ./dev fuzz builds this with Clang.
cc_binary(
    name = "parsers",
    testonly = True,
    srcs = ["parsers.cc"],
    linkopts = ["-fsanitize=fuzzer"],
    tags = ["manual"],
    deps = ["//:lacuna"],
)
