load("@rules_cc//cc:defs.bzl", "cc_library")

package(
    default_testonly = True,
    default_visibility = ["//tests:__subpackages__"],
)

cc_library(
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
