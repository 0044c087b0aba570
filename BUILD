load("//tools:rules.bzl", "lacuna_library")
load("//tools:settings.bzl", "bool_flag")

# Whether to build the AVX2 and AVX-512 kernels beside the baseline ones, on x86-64.
bool_flag(
    name = "wide_isas",
    build_setting_default = True,
    visibility = ["//visibility:public"],
)

# Whether to build the CUDA back end, which needs the toolkit: --@lacuna//:cuda.
bool_flag(
    name = "cuda",
    build_setting_default = False,
    visibility = ["//visibility:public"],
)

# A program can include these headers, and those of the `api` targets, but no others.
lacuna_library(
    name = "lacuna",
    hdrs = [
        "dlpack.h",
        "eigen.h",
        "lacuna.h",
    ],
    implementation_deps = ["//train"],
    visibility = ["//visibility:public"],
    deps = ["//train:api"],
)

# GoogleTest matchers for users' own tests.
lacuna_library(
    name = "testing",
    testonly = True,
    hdrs = ["testing.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":lacuna",
        "@googletest//:gtest",
    ],
)
