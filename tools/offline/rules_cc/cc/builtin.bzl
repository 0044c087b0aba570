"""Bazel 7's built-in provider, under a name that defs.bzl can refer to."""

# buildifier: disable=native-cc-info
BuiltinCcInfo = CcInfo
