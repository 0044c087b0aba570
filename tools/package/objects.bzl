"""What goes into a packaged library: our object files, other projects' archives, and linker flags."""

load("@rules_cc//cc:defs.bzl", "CcInfo")

def _linker_inputs(target):
    return target[CcInfo].linking_context.linker_inputs.to_list() if target else []

def _objects(ctx):
    left_out = [each.owner for each in _linker_inputs(ctx.attr.without)]
    objects, archives, flags = [], [], []
    for each in _linker_inputs(ctx.attr.library):
        if each.owner in left_out:
            continue
        flags += each.user_link_flags
        is_ours = each.owner.workspace_name == ctx.label.workspace_name
        for library in each.libraries:
            archive = library.pic_static_library or library.static_library
            if is_ours or not archive:
                objects += library.pic_objects
            else:
                archives.append(archive)

    # Three arrays for a shell. Paths start from the execution root.
    listing = ctx.actions.declare_file(ctx.label.name + ".sh")
    arrays = {"archives": [file.path for file in archives], "flags": flags, "objects": [file.path for file in objects]}
    ctx.actions.write(listing, "".join(["%s=(%s)\n" % (name, " ".join([repr(word) for word in words])) for name, words in arrays.items()]))
    return [DefaultInfo(files = depset(objects + archives)), OutputGroupInfo(listing = [listing])]

objects = rule(
    implementation = _objects,
    attrs = {
        "library": attr.label(providers = [CcInfo]),
        "without": attr.label(providers = [CcInfo], doc = "A library that is packaged separately."),
    },
)
