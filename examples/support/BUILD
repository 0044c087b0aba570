load("//tools:units.bzl", "cc_library_in_units")

cc_library_in_units(
    name = "support",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    linkstatic = True,
    visibility = ["//examples:__subpackages__"],
    deps = ["//:lacuna"],
)
