"""Lacuna's dependencies: its private ones, and all of them for projects that use a WORKSPACE file."""

load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")
load("@bazel_tools//tools/build_defs/repo:utils.bzl", "maybe")
load("//tools:mpi.bzl", "mpi")
load("//tools/cuda:toolkit.bzl", "cuda_toolkit")

def _private_repositories():
    """Declares what is Lacuna's alone. Eigen is among them, so that the user's `@eigen` keeps its version."""
    maybe(
        http_archive,
        name = "lacuna_eigen",
        add_prefix = "lacuna_eigen",
        build_file = Label("//tools/third_party:eigen.BUILD"),
        integrity = "sha256-6cMm3IwFzR4ETHHzDxsuNKYWGjtuz0RdVrU/8WaePew=",
        strip_prefix = "eigen-5.0.1",
        url = "https://gitlab.com/libeigen/eigen/-/archive/5.0.1/eigen-5.0.1.tar.gz",
    )
    maybe(cuda_toolkit, name = "lacuna_cuda")
    maybe(mpi, name = "lacuna_mpi")

# The same for MODULE.bazel.
private_repositories = module_extension(implementation = lambda _: _private_repositories())

def lacuna_deps():
    """Declares each dependency that the workspace has not declared already.

    Bazel itself supplies `rules_cc` and `platforms` to a WORKSPACE build.
    """
    maybe(
        http_archive,
        name = "fast_float",
        build_file = Label("//tools/third_party:fast_float.BUILD"),
        integrity = "sha256-uQs6QV5EEIIvUMcL1Ehc8sXmliwrBc8NyIBF2K+VnMw=",
        strip_prefix = "fast_float-8.2.4",
        url = "https://github.com/fastfloat/fast_float/archive/refs/tags/v8.2.4.tar.gz",
    )
    maybe(
        http_archive,
        name = "googletest",
        integrity = "sha256-bjGRwUVUaLP8NaQX+1ZcHFBxruG35/heMM9IqY032LU=",
        strip_prefix = "googletest-1.18.0",
        url = "https://github.com/google/googletest/releases/download/v1.18.0/googletest-1.18.0.tar.gz",
    )
    maybe(
        http_archive,
        name = "nlohmann_json",
        build_file = Label("//tools/third_party:nlohmann_json.BUILD"),
        integrity = "sha256-uMsO8t1/V/GJM5l8mTS7H6liWU9wHNWo08LIBUFVk3I=",
        url = "https://github.com/nlohmann/json/releases/download/v3.12.0/include.zip",
    )
    maybe(
        http_archive,
        name = "dlpack",
        build_file = Label("//tools/third_party:dlpack.BUILD"),
        integrity = "sha256-89Vn+IX2wUIYOvyRpYhzsx0OCzb6ouRcIyuYx0WWQE8=",
        strip_prefix = "dlpack-1.3",
        url = "https://github.com/dmlc/dlpack/archive/refs/tags/v1.3.tar.gz",
    )
    maybe(
        http_archive,
        name = "google_benchmark",
        integrity = "sha256-rMXHwPvthVxKqi18PDb7grDBXCj04VHj9nnC/AqkBK8=",
        strip_prefix = "benchmark-1.10.0",
        url = "https://github.com/google/benchmark/archive/refs/tags/v1.10.0.tar.gz",
    )
    maybe(
        http_archive,
        name = "bzip2",
        build_file = Label("//tools/third_party:bzip2.BUILD"),
        integrity = "sha256-q1oDF27hBtPw+pDjgdpHjdrkBZGBU8yiSOaCzQxKImk=",
        strip_prefix = "bzip2-1.0.8",
        url = "https://sourceware.org/pub/bzip2/bzip2-1.0.8.tar.gz",
    )
    maybe(
        http_archive,
        name = "xxhash",
        build_file = Label("//tools/third_party:xxhash.BUILD"),
        integrity = "sha256-quYI3+ghPf0F2QmldxjvgvMHIsOSNEWD0/OQUMfymoA=",
        strip_prefix = "xxHash-0.8.3",
        url = "https://github.com/Cyan4973/xxHash/archive/refs/tags/v0.8.3.tar.gz",
    )
    maybe(
        http_archive,
        name = "zlib",
        build_file = Label("//tools/third_party:zlib.BUILD"),
        integrity = "sha256-At0Vl4NnenScBK290CtVuKK8x+BU9Rt2tUkZmpFq1YQ=",
        strip_prefix = "zlib-1.4",
        url = "https://github.com/madler/zlib/releases/download/v1.4/zlib-1.4.tar.gz",
    )
    _private_repositories()
