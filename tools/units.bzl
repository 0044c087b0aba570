"""Compiles sources several at a time, as a unity build.

Reading the standard library's headers takes longer than compiling most of our files. The price is
that the private names of one target's files must differ. clang-tidy still checks each file alone.
"""

load("@rules_cc//cc:defs.bzl", "cc_library")

# Few enough that an edit is quick to compile, and that every core has work.
_MOST_FILES = 12

def _unit(ctx):
    unit = ctx.actions.declare_file(ctx.label.name + ".cc")
    ctx.actions.write(unit, "".join(['#include "%s/%s"\n' % (ctx.label.package, file) for file in ctx.attr.files]))
    return [DefaultInfo(files = depset([unit]))]

unit = rule(implementation = _unit, attrs = {"files": attr.string_list()})

def cc_library_in_units(name, srcs = [], implementation_deps = [], testonly = None, **attributes):
    """A cc_library whose .cc files are included into a few generated ones.

    Args:
      name: the target's name.
      srcs: file names. A `select` is compiled file by file.
      implementation_deps: as for cc_library.
      testonly: likewise.
      **attributes: passed on to cc_library.
    """
    files = [file for file in srcs if file.endswith(".cc")] if type(srcs) == "list" else []
    if len(files) > 1:
        srcs = [file for file in srcs if file not in files]
        count = (len(files) + _MOST_FILES - 1) // _MOST_FILES
        for i in range(count):
            srcs.append("%s_unit_%d" % (name, i))
            unit(name = srcs[-1], files = files[i * len(files) // count:(i + 1) * len(files) // count], testonly = testonly)

        # Apart, so that they are no inputs of the targets that depend on this one.
        cc_library(name = name + "_files", textual_hdrs = files, testonly = testonly)
        implementation_deps = implementation_deps + [name + "_files"]
    cc_library(name = name, srcs = srcs, implementation_deps = implementation_deps, testonly = testonly, **attributes)
