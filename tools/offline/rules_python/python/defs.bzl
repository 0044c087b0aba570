"""The rules of rules_python that Bazel's own packages load. Nothing here builds their targets."""

def _placeholder(name, **_attributes):
    native.filegroup(name = name)

py_binary = _placeholder
py_library = _placeholder
py_runtime_pair = _placeholder
py_test = _placeholder
