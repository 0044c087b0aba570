"""The one rule of Skylib that Bazel's own packages load. Nothing here builds its targets."""

def bzl_library(name, **_attributes):
    native.filegroup(name = name)
