"""How the code that needs the CUDA toolkit is compiled."""

load("@lacuna_cuda//:toolkit.bzl", "FOUND", "ROOT")
load("@rules_cc//cc:defs.bzl", "CcInfo")
load("//tools:rules.bzl", "lacuna_library")

_WITH_CUDA = Label("//tools:with_cuda")

# For `target_compatible_with`: a build without CUDA leaves the target out.
NEEDS_CUDA = select({
    _WITH_CUDA: [],
    "//conditions:default": ["@platforms//:incompatible"],
})

_NVCC_FLAGS = [
    "-std=c++20",  # the newest that CUDA 13.0 has, so the headers of kernels keep to it
    "-O3",
    "--compress-mode=size",
    "--expt-relaxed-constexpr",
    "--fmad=false",  # a formula rounds the same way in every kernel that it is inlined into
    "--generate-code=arch=compute_80,code=sm_80",
    "--generate-code=arch=compute_90,code=[sm_90,compute_90]",
    "--compiler-options=-fPIC,-fwrapv",
]

def _nvcc(ctx):
    if not FOUND:
        fail("there is no CUDA toolkit in %s; install one, or set CUDA_PATH" % ROOT)
    contexts = [dep[CcInfo].compilation_context for dep in ctx.attr.deps]
    flags = ctx.actions.args().add_all(_NVCC_FLAGS)
    flags.add_all(depset(transitive = [each.includes for each in contexts]), format_each = "-I%s")
    if ctx.var.get("lacuna_strict"):
        flags.add_all(["--Werror=all-warnings", "--compiler-options=-Wall,-Wextra,-Werror"])
    objects = []
    for source in ctx.files.srcs:
        objects.append(ctx.actions.declare_file(source.basename + ".pic.o"))
        ctx.actions.run(
            executable = ROOT + "/bin/nvcc",
            arguments = [flags, "-c", source.path, "-o", objects[-1].path],
            inputs = depset([source], transitive = [each.headers for each in contexts]),
            outputs = [objects[-1]],
            mnemonic = "CudaCompile",
            progress_message = "Compiling %{input}",
            use_default_shell_env = True,
        )
    return [DefaultInfo(files = depset(objects))]

nvcc = rule(
    implementation = _nvcc,
    attrs = {
        "deps": attr.label_list(providers = [CcInfo]),
        "srcs": attr.label_list(allow_files = [".cu"]),
    },
)

def lacuna_toolkit_library(name, srcs, otherwise, deps):
    """A library of .cc and .cu files that need the toolkit.

    Args:
      name: the target's name.
      srcs: what is compiled in a build with CUDA.
      otherwise: what takes its place in a build without.
      deps: what they include.
    """
    compiled = [source for source in srcs if source.endswith(".cc")]
    kernels = [source for source in srcs if source.endswith(".cu")]
    if kernels:
        nvcc(name = name + "_kernels", srcs = kernels, target_compatible_with = NEEDS_CUDA, deps = deps)
        compiled.append(name + "_kernels")
    lacuna_library(
        name = name,
        srcs = select({
            _WITH_CUDA: compiled,
            "//conditions:default": otherwise,
        }),
        deps = deps,
        # Its include paths stay here, so a build with CUDA compiles nothing else again.
        implementation_deps = select({
            _WITH_CUDA: [Label("@lacuna_cuda//:libraries")],
            "//conditions:default": [],
        }),
    )
