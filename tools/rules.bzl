"""How Lacuna's libraries, vector kernels and tests are compiled."""

load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load(":units.bzl", "cc_library_in_units")

# Without fused contraction a formula rounds the same way in every loop that it is inlined into.
ARITHMETIC = ["-ffp-contract=off", "-fno-math-errno", "-fwrapv"]

# Small operations are mostly calls and copies of small structs. Calls within a file may be inlined,
# and fields that were just written one by one are not read as a vector, which stalls.
_SHORT_CALLS = ["-fno-semantic-interposition", "-fno-tree-slp-vectorize"]

_WIDE_ISAS = Label("//tools:wide_isas")

_ISAS = {
    "avx2": ["-march=x86-64-v3", "-DLACUNA_WIDE"],
    "avx512": ["-march=x86-64-v4", "-mprefer-vector-width=512", "-DLACUNA_WIDE"],
    "baseline": [],
}

def eigen_defines(isa):
    """Gives Eigen another name, which keeps it apart from the user's and from our other builds of it."""
    return ["Eigen=Eigen_lacuna_" + isa, "EIGEN_DONT_PARALLELIZE", "EIGEN_NO_DEBUG", "EIGEN_NO_IO"]

def lacuna_library(name, kernels = False, local_defines = [], **attributes):
    """A library whose headers are included as "lacuna/<package>/<file>".

    It is optimised unless the build is for debugging, so a plain `bazel build` is fast too.

    Args:
      name: the target's name.
      kernels: whether it holds CPU kernels, which are optimised even then.
      local_defines: macros for its own sources.
      **attributes: passed on to cc_library.
    """
    optimise = ["-O3"] if kernels else select({
        Label("//tools:debug"): [],
        "//conditions:default": ["-O2"],
    })
    cc_library_in_units(
        name = name,
        copts = optimise + ARITHMETIC + _SHORT_CALLS,
        include_prefix = "/".join(["lacuna", native.package_name()]).rstrip("/"),
        linkstatic = True,
        local_defines = local_defines + select({
            _WIDE_ISAS: ["LACUNA_WIDE_ISAS"],
            "//conditions:default": [],
        }),
        **attributes
    )

def lacuna_simd_library(name, srcs, deps, visibility = None):
    """Compiles vector loops once for each instruction set, each with an Eigen of its own.

    Args:
      name: the target that links them all; each one is also `<name>_<instruction set>`.
      srcs: the loops.
      deps: what they include.
      visibility: of all these targets.
    """
    for isa, flags in _ISAS.items():
        cc_library_in_units(
            name = name + "_" + isa,
            srcs = srcs,
            copts = ["-O3"] + ARITHMETIC + flags,
            linkstatic = True,
            local_defines = eigen_defines(isa) + ["LACUNA_ISA=k" + isa.capitalize()],
            target_compatible_with = select({
                _WIDE_ISAS: [],
                "//conditions:default": ["@platforms//:incompatible"] if flags else [],
            }),
            visibility = visibility,
            implementation_deps = ["@lacuna_eigen"],
            deps = deps,
        )
    cc_library(
        name = name,
        visibility = visibility,
        deps = [name + "_baseline"] + select({
            _WIDE_ISAS: [name + "_avx2", name + "_avx512"],
            "//conditions:default": [],
        }),
    )

def lacuna_test(name, srcs, deps = [], every_isa = False, every_device = True, tags = [], **attributes):
    """A GoogleTest program.

    Args:
      name: the target's name.
      srcs: its sources, which are compiled once.
      deps: what they need beside Lacuna and the test support.
      every_isa: whether to run it for the narrower instruction sets too, as `<name>_<set>`.
      every_device: whether to run it as `<name>_simulated` and `<name>_cuda` too.
      tags: of every run. "native" leaves it out under an emulator, where it could not start programs
        or measure memory.
      **attributes: passed on to cc_test.
    """
    cc_library_in_units(
        name = name + "_cases",
        testonly = True,
        srcs = srcs,
        copts = ["-O0"],
        linkstatic = True,
        alwayslink = True,
        target_compatible_with = attributes.get("target_compatible_with"),
        visibility = ["//tests:__subpackages__"],
        deps = deps + ["//:lacuna", "//tests/support", "@googletest//:gtest"],
    )
    runs = {name: ({}, [])}
    if every_isa:
        runs |= {name + "_" + isa: ({"LACUNA_MAX_ISA": isa}, ["narrower_isa"]) for isa in ["baseline", "avx2"]}
    if every_device:
        runs |= {name + "_" + kind: ({"LACUNA_TEST_DEVICE": kind}, [kind]) for kind in ["simulated", "cuda"]}
    for run, (env, own_tags) in runs.items():
        cc_test(name = run, env = env, tags = tags + own_tags, deps = [name + "_cases", "//tests/support:main"], **attributes)
