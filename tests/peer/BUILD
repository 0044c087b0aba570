load("@rules_cc//cc:defs.bzl", "cc_binary")

# Lacuna's side of ./dev parity.
package(default_testonly = True)

cc_binary(
    name = "print_results",
    srcs = ["print_results.cc"],
    copts = ["-O0"],
    deps = ["//tests/operations:table"],
)

cc_binary(
    name = "copy_checkpoint",
    srcs = ["copy_checkpoint.cc"],
    copts = ["-O0"],
    deps = ["//:lacuna"],
)

cc_binary(
    name = "encode_with_bert",
    srcs = ["encode_with_bert.cc"],
    copts = ["-O0"],
    deps = ["//examples/bert"],
)
