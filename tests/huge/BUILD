load("//tools:rules.bzl", "lacuna_test")

# It needs about 20 GB of memory, so it runs only when it is named.
lacuna_test(
    name = "huge",
    timeout = "long",
    srcs = ["huge_test.cc"],
    every_device = False,
    tags = ["manual"],
)
