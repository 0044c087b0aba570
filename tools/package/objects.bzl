"""The object files of a library and of its own dependencies, and the archives of other projects' ones."""

load("@rules_cc//cc:defs.bzl", "CcInfo")

def _objects(ctx):
    files = []
    for each in ctx.attr.library[CcInfo].linking_context.linker_inputs.to_list():
        is_ours = each.owner.workspace_name == ctx.label.workspace_name
        for library in each.libraries:
            archive = library.pic_static_library or library.static_library
            files += library.pic_objects if is_ours or not archive else [archive]
    return [DefaultInfo(files = depset(files))]

objects = rule(
    implementation = _objects,
    attrs = {"library": attr.label(providers = [CcInfo])},
)
