"""Hands on Bazel 7's built-in rule under the name that rules_shell gives it."""

# buildifier: disable=native-sh-test
def sh_test(**attributes):
    native.sh_test(**attributes)
