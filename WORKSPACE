workspace(name = "lacuna")

load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")
load("//tools:deps.bzl", "lacuna_deps")

lacuna_deps()

# Only the tests need it.
http_archive(
    name = "rules_shell",
    integrity = "sha256-5rh8ib0LJwOeOvLF2gEUdFLyQPddUF9baICHTzEDYwc=",
    strip_prefix = "rules_shell-0.6.1",
    url = "https://github.com/bazelbuild/rules_shell/releases/download/v0.6.1/rules_shell-v0.6.1.tar.gz",
)
