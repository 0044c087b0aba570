load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools:rules.bzl", "lacuna_test")

cc_library(
    name = "models",
    testonly = True,
    srcs = ["models.cc"],
    hdrs = ["models.h"],
    copts = ["-O0"],
    linkstatic = True,
    deps = ["//tests/support"],
)

lacuna_test(
    name = "threads",
    srcs = ["threads_test.cc"],
    tags = ["threads"],
    deps = [":models"],
)

lacuna_test(
    name = "errors",
    srcs = [
        "bad_arguments_test.cc",
        "throwing_test.cc",
    ],
    deps = [
        ":models",
    ],
)

lacuna_test(
    name = "allocations",
    srcs = [
        "allocations_test.cc",
        "failing_heap.cc",
        "failing_heap.h",
    ],
    every_device = False,
    linkopts = ["-Wl,--wrap=" + name for name in [
        "malloc",
        "calloc",
        "__cxa_demangle",
        "realloc",
        "aligned_alloc",
        "posix_memalign",
        "free",
    ]],
    deps = [
        ":models",
    ],
)

lacuna_test(
    name = "process",
    timeout = "long",
    srcs = [
        "child.h",
        "files_test.cc",
        "long_run_test.cc",
        "process_test.cc",
    ],
    every_device = False,
    tags = ["native"],
    deps = [
        ":models",
        "//train",
    ],
)
