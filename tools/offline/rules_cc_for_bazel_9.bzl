"""Takes the place of rules_cc's defs.bzl on Bazel 9, which has no C++ rules of its own.

These rules compile nothing. They let Bazel check each label, attribute and visibility of a build.
"""

CcInfo = provider("The part of rules_cc's provider that Lacuna's rules read.", fields = ["compilation_context"])

_COMMON = {
    "copts": attr.string_list(),
    "defines": attr.string_list(),
    "deps": attr.label_list(providers = [CcInfo]),
    "includes": attr.string_list(),
    "linkopts": attr.string_list(),
    "linkstatic": attr.bool(),
    "local_defines": attr.string_list(),
    "srcs": attr.label_list(allow_files = True),
}

def _library(ctx):
    return [CcInfo(compilation_context = struct(headers = depset(ctx.files.hdrs), includes = depset(ctx.attr.includes)))]

cc_library = rule(
    implementation = _library,
    attrs = _COMMON | {
        "alwayslink": attr.bool(),
        "hdrs": attr.label_list(allow_files = True),
        "implementation_deps": attr.label_list(providers = [CcInfo]),
        "include_prefix": attr.string(),
        "strip_include_prefix": attr.string(),
        "textual_hdrs": attr.label_list(allow_files = True),
    },
)

cc_binary = rule(implementation = lambda _: [], attrs = _COMMON)

cc_test = rule(implementation = lambda _: [], attrs = _COMMON, test = True)
