load("//tools:rules.bzl", "lacuna_test")

lacuna_test(
    name = "transformers",
    srcs = glob(["*.cc"]),
    every_isa = True,
    deps = [
        "//:testing",
        "//tensor:cpu_headers",
    ],
)
