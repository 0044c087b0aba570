package(default_visibility = ["//:__subpackages__"])

config_setting(
    name = "debug",
    values = {"compilation_mode": "dbg"},
)

config_setting(
    name = "wide_isas",
    constraint_values = ["@platforms//cpu:x86_64"],
    flag_values = {"//:wide_isas": "true"},
)

config_setting(
    name = "with_cuda",
    flag_values = {"//:cuda": "true"},
)

exports_files(["mpirun"])
