load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools:units.bzl", "cc_library_in_units")

package(
    default_testonly = True,
    default_visibility = ["//tests:__subpackages__"],
)

cc_library_in_units(
    name = "support",
    srcs = glob(
        ["*.cc"],
        exclude = ["main.cc"],
    ),
    hdrs = glob(["*.h"]),
    linkstatic = True,
    deps = [
        "//:lacuna",
        "//engine",
        "//tests/simulator",
        "@googletest//:gtest",
    ],
)

cc_library(
    name = "main",
    srcs = ["main.cc"],
    linkstatic = True,
    deps = [":support"],
)
