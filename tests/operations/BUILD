load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("@rules_shell//shell:sh_test.bzl", "sh_test")
load("//tools:rules.bzl", "lacuna_test")

package(default_testonly = True)

# What the rows are written with.
cc_library(
    name = "plain",
    srcs = ["plain.cc"],
    hdrs = [
        "cases.h",
        "plain.h",
        "random_expressions.h",
    ],
    implementation_deps = ["//engine"],
    linkstatic = True,
    visibility = ["//benchmarks:__pkg__"],
    deps = ["//:lacuna"],
)

# The benchmark compiles these again, with optimisation.
filegroup(
    name = "rows",
    srcs = glob(["*_cases.cc"]),
    visibility = ["//benchmarks:__pkg__"],
)

cc_library(
    name = "table",
    srcs = [":rows"],
    copts = ["-O0"],
    linkstatic = True,
    visibility = ["//tests/peer:__pkg__"],
    deps = [":plain"],
)

cc_library(
    name = "forms",
    srcs = ["forms.cc"],
    hdrs = ["forms.h"],
    copts = ["-O0"],
    linkstatic = True,
    deps = [
        ":table",
        "//tests/support",
    ],
)

lacuna_test(
    name = "operations",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":forms",
        "//:testing",
    ],
)

cc_binary(
    name = "support_table",
    srcs = ["support_table.cc"],
    copts = ["-O0"],
    deps = [":forms"],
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
