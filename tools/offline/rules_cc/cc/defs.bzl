"""Hands on Bazel 7's built-in C++ rules under the names that rules_cc gives them."""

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
