load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//tools:rules.bzl", "lacuna_test")

EXAMPLES = [
    "gcn",
    "inverse_problem",
    "logistic",
    "recommender",
]

[
    cc_binary(
        name = "simulated_" + example,
        testonly = True,
        deps = [
            "//examples:%s_main" % example,
            "//tests/simulator:whole_program",
        ],
    )
    for example in EXAMPLES
]

lacuna_test(
    name = "examples",
    timeout = "long",
    srcs = ["examples_test.cc"],
    data = ["//examples:" + example for example in EXAMPLES] + ["simulated_" + example for example in EXAMPLES],
    every_device = False,
    tags = ["native"],
)
