"""Finds the CUDA toolkit: in $CUDA_PATH, or else /usr/local/cuda."""

_FOUND = """
load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "libraries",
    hdrs = glob(["include/*.h", "include/*.hpp", "include/crt/*", "include/nv/**"]),
    includes = ["include"],
    linkopts = ["-L{root}/lib64", "-Wl,-rpath,{root}/lib64", "-lcublas", "-lcusparse", "-lcudart"],
    visibility = ["//visibility:public"],
)
"""

def _cuda_toolkit(repository):
    root = repository.os.environ.get("CUDA_PATH") or "/usr/local/cuda"
    found = repository.path(root + "/bin/nvcc").exists
    if found:
        repository.symlink(root + "/include", "include")
    repository.file("BUILD", _FOUND.format(root = root) if found else "filegroup(name = 'libraries', visibility = ['//visibility:public'])")
    repository.file("toolkit.bzl", "ROOT = %r\nFOUND = %r\n" % (root, found))

cuda_toolkit = repository_rule(
    implementation = _cuda_toolkit,
    environ = ["CUDA_PATH"],
    configure = True,
    local = True,
)
