workspace(name = "lacuna")

load("//tools:deps.bzl", "lacuna_deps")

lacuna_deps()
