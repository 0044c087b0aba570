load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//tools:rules.bzl", "lacuna_test")

EXAMPLES = [
    "clicks",
    "gcn",
    "inverse_problem",
    "logistic",
    "prune",
    "recommender",
    "sage",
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
    data = ["//examples:" + example for example in EXAMPLES + ["newton"]] + ["simulated_" + example for example in EXAMPLES],
    every_device = False,
    tags = ["native"],
)

# The pages of the manual that have a complete program, followed by what it prints.
PAGES = [
    "devices",
    "files",
    "gradients",
    "graphs",
    "indexing",
    "numbers",
    "pruning",
    "solvers",
    "sparse",
    "tables",
    "training",
    "transformers",
]

[
    genrule(
        name = "%s_source" % page,
        testonly = True,
        srcs = ["//docs:%s.md" % page],
        outs = [page + ".cc"],
        cmd = "sed -n '/^```cpp$$/,/^```$$/{/^```/!p;}' $< >$@",
    )
    for page in PAGES
]

[
    cc_binary(
        name = page + "_program",
        testonly = True,
        srcs = [page + ".cc"],
        copts = ["-O0"],
        deps = ["//:lacuna"],
    )
    for page in PAGES
]

[
    # buildifier: disable=native-sh-test
    sh_test(
        name = "manual_" + page,
        srcs = ["manual_test.sh"],
        args = [
            "$(rootpath :%s_program)" % page,
            "$(rootpath //docs:%s.md)" % page,
        ],
        data = [
            page + "_program",
            "//docs:%s.md" % page,
        ],
    )
    for page in PAGES
]
