load("@rules_cc//cc:defs.bzl", "cc_binary")

# The tests that run on any device, as one program for ./dev gpu-bundle.
cc_binary(
    name = "all_tests",
    testonly = True,
    deps = ["//tests/%s:%s_cases" % (suite, suite) for suite in [
        "autograd",
        "devices",
        "engine",
        "graphs",
        "operations",
        "solvers",
        "sparse",
        "tables",
        "tensor",
        "train",
        "transformers",
    ]] + [
        "//tests/safety:errors_cases",
        "//tests/support:main",
    ],
)
