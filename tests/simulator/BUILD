load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools:rules.bzl", "ARITHMETIC")
load("//tools:units.bzl", "cc_library_in_units")

package(
    default_testonly = True,
    default_visibility = [
        "//benchmarks:__pkg__",
        "//tests:__subpackages__",
    ],
)

cc_library_in_units(
    name = "simulator",
    srcs = glob(
        ["*.cc"],
        exclude = ["whole_program.cc"],
    ),
    hdrs = glob(["*.h"]),
    copts = ARITHMETIC,
    linkstatic = True,
    deps = ["//sparse"],
)

cc_library(
    name = "whole_program",
    srcs = ["whole_program.cc"],
    linkstatic = True,
    deps = [":simulator"],
    alwayslink = True,
)
