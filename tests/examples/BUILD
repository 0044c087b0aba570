load("//tools:rules.bzl", "lacuna_test")

lacuna_test(
    name = "examples",
    srcs = ["examples_test.cc"],
    data = [
        "//examples:gcn",
        "//examples:recommender",
    ],
)
