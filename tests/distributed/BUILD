load("@rules_cc//cc:defs.bzl", "cc_binary")
load("@rules_shell//shell:sh_test.bzl", "sh_test")

cc_binary(
    name = "cases",
    testonly = True,
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    copts = ["-O0"],
    deps = [
        "//tests/support",
        "//tests/support:main",
        "//train/distributed",
    ],
)

DATA = [
    ":cases",
    "//tools:mpirun",
] + glob(
    ["version_*/*"],
)

[
    sh_test(
        name = name,
        srcs = ["run.sh"],
        args = [ranks],
        data = DATA,
        env = env,
    )
    for name, ranks, env in [
        ("one_rank", "1", {}),
        (
            "two_ranks",
            "2",
            {"LACUNA_TRANSPORT": "tcp"},
        ),
        ("four_ranks", "4", {}),
        (
            "three_simulated_ranks",
            "3",
            {"LACUNA_TEST_DEVICE": "simulated"},
        ),
    ]
]

sh_test(
    name = "jobs",
    timeout = "long",
    srcs = ["jobs.sh"],
    data = DATA + [
        "//examples/distributed:clicks",
        "//examples/distributed:recommender",
    ],
)
