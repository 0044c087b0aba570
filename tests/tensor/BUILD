load("@rules_shell//shell:sh_test.bzl", "sh_test")
load("//tools:rules.bzl", "lacuna_test")

lacuna_test(
    name = "tensor",
    srcs = glob(["*.cc"]),
    every_isa = True,
)

sh_test(
    name = "wide_symbols",
    srcs = ["wide_symbols_test.sh"],
    args = ["$(rootpaths //tools/package:objects)"],
    data = ["//tools/package:objects"],
    target_compatible_with = select({
        "//tools:wide_isas": [],
        "//conditions:default": ["@platforms//:incompatible"],
    }),
)
