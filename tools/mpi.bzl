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

def _flags(repository, compiler, prefix):
    words = repository.execute([compiler, "-show"]).stdout.strip().split(" ")
    return [word.removeprefix(prefix) for word in words if word.startswith(prefix)]

def _mpi(repository):
    home = repository.os.environ.get("MPI_HOME")
    compiler = repository.path(home + "/bin/mpicc") if home else repository.which("mpicc")
    headers = []
    linkopts = []
    if compiler and compiler.exists:
        headers = [path for path in _flags(repository, compiler, "-I") if repository.path(path + "/mpi.h").exists]
        for path in _flags(repository, compiler, "-L"):
            linkopts += [path + "/libmpi.so", "-Wl,-rpath," + path]
    if headers:
        repository.symlink(headers[0], "include")

    # Without one, what needs it is left out of `//...`.
    needs = [] if headers else ["@platforms//:incompatible"]
    repository.file("BUILD", _BUILD.format(linkopts = linkopts or ["-lmpi"], needs = needs))

mpi = repository_rule(
    implementation = _mpi,
    environ = ["MPI_HOME", "PATH"],
    configure = True,
    local = True,
)
