load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "benchmark",
    srcs = glob(["libbenchmark.so.*"]),
    hdrs = glob(["benchmark/*.h"]),
    includes = ["."],
    visibility = ["//visibility:public"],
)
