load("@rules_cc//cc:defs.bzl", "cc_binary")

# Lacuna's side. peer/build.sh compiles the same workloads against libtorch.
cc_binary(
    name = "time_workload",
    srcs = [
        "inputs.h",
        "lacuna_side.cc",
        "side.h",
        "time_workload.cc",
        "workloads.cc",
        "workloads.h",
    ],
    deps = ["//:lacuna"],
)
