"""Hands on Bazel 7's built-in C++ rules under the names that rules_cc gives them.

Add only what rules_cc 0.0.9 has, since Bazel 7 gives that version to a WORKSPACE build.
"""

load(":builtin.bzl", "BuiltinCcInfo")

CcInfo = BuiltinCcInfo

# buildifier: disable=native-cc-binary
def cc_binary(**attributes):
    native.cc_binary(**attributes)

# buildifier: disable=native-cc-library
def cc_library(**attributes):
    native.cc_library(**attributes)

# buildifier: disable=native-cc-test
def cc_test(**attributes):
    native.cc_test(**attributes)

# buildifier: disable=native-cc-toolchain
def cc_toolchain(**attributes):
    native.cc_toolchain(**attributes)

# buildifier: disable=native-cc-toolchain-suite
def cc_toolchain_suite(**attributes):
    native.cc_toolchain_suite(**attributes)
