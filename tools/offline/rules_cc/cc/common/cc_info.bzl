"""CcInfo, where rules_cc has it."""

load(":builtin.bzl", "BuiltinCcInfo")

CcInfo = BuiltinCcInfo
