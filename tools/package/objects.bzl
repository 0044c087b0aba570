"""The object files of a library and of all that it depends on."""

load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")

def _objects(ctx):
    inputs = ctx.attr.library[CcInfo].linking_context.linker_inputs.to_list()
    libraries = [library for each in inputs for library in each.libraries]
    return [DefaultInfo(files = depset([o for library in libraries for o in library.pic_objects]))]

objects = rule(
    implementation = _objects,
    attrs = {"library": attr.label(providers = [CcInfo])},
)
