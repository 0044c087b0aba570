"""Finds an MPI: under $MPI_HOME, or else that of the `mpicc` on the PATH."""

_BUILD = """
load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "mpi",
    hdrs = glob(["include/mpi*.h", "include/openmpi/mpiext/*.h"], allow_empty = True),
    defines = ["OMPI_SKIP_MPICXX", "MPICH_SKIP_MPICXX"],
    includes = ["include"],
    linkopts = {linkopts},
    target_compatible_with = {needs},
)
"""

def _values(flags, prefix):
    return [flag.removeprefix(prefix) for flag in flags if flag.startswith(prefix)]

def _link_flags(repository, flags):
    """Names each library by its path, since with -L the folder's libstdc++ could replace the compiler's."""
    folders = _values(flags, "-L")
    linkopts = []
    for name in _values(flags, "-l"):
        paths = ["%s/lib%s.so" % (folder, name) for folder in folders]
        found = [path for path in paths if repository.path(path).exists]
        linkopts.append(found[0] if found else "-l" + name)
    return linkopts + ["-Wl,-rpath," + folder for folder in folders]

def _mpi(repository):
    home = repository.os.environ.get("MPI_HOME")
    compiler = repository.path(home + "/bin/mpicc") if home else repository.which("mpicc")
    flags = repository.execute([compiler, "-show"]).stdout.strip().split(" ") if compiler and compiler.exists else []
    headers = [path for path in _values(flags, "-I") if repository.path(path + "/mpi.h").exists]
    if headers:
        repository.symlink(headers[0], "include")

    # Without one, what needs it is left out of `//...`.
    needs = [] if headers else ["@platforms//:incompatible"]
    repository.file("BUILD", _BUILD.format(linkopts = _link_flags(repository, flags), needs = needs))

mpi = repository_rule(
    implementation = _mpi,
    environ = ["MPI_HOME", "PATH"],
    configure = True,
    local = True,
)
