"""What Bazel's own `platforms` loads."""

def license(name, **_attributes):
    native.filegroup(name = name)
