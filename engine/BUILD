load("//tools:rules.bzl", "lacuna_library")

# Variables, the graph and the backward pass. It knows nothing of particular operations.

package(default_visibility = [
    "//autograd:__pkg__",
    "//tests:__subpackages__",
])

# What the public headers of the layers above need.
API = [
    "modes.h",
    "variable.h",
]

lacuna_library(
    name = "api",
    hdrs = API,
    deps = ["//tensor:api"],
)

lacuna_library(
    name = "engine",
    srcs = glob(["*.cc"]),
    hdrs = glob(
        ["*.h"],
        exclude = API,
    ),
    deps = [
        ":api",
        "//sparse",
    ],
)
