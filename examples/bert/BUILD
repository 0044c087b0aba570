load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "bert",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    implementation_deps = ["@nlohmann_json//:json"],
    linkstatic = True,
    visibility = [
        "//examples:__pkg__",
        "//tests/peer:__pkg__",
    ],
    deps = ["//:lacuna"],
)
