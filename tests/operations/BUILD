load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("@rules_shell//shell:sh_test.bzl", "sh_test")
load("//tools:rules.bzl", "lacuna_test")

cc_library(
    name = "table",
    testonly = True,
    srcs = [
        "cases.cc",
        "dense_cases.cc",
        "plain.cc",
        "sparse_cases.cc",
    ],
    hdrs = [
        "cases.h",
        "plain.h",
    ],
    copts = ["-O0"],
    linkstatic = True,
    deps = ["//tests/support"],
)

lacuna_test(
    name = "operations",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":table",
        "//:testing",
    ],
)

cc_binary(
    name = "support_table",
    testonly = True,
    srcs = ["support_table.cc"],
    deps = [":table"],
)

sh_test(
    name = "support_table_is_current",
    srcs = ["support_table_test.sh"],
    args = [
        "$(rootpath :support_table)",
        "$(rootpath //docs:operations.md)",
    ],
    data = [
        ":support_table",
        "//docs:operations.md",
    ],
)
