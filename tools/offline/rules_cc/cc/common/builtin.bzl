"""Bazel 7's built-in provider, under a name that cc_info.bzl can refer to."""

# buildifier: disable=native-cc-info
BuiltinCcInfo = CcInfo
