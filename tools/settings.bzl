"""Build settings that users give on the command line."""

bool_flag = rule(
    implementation = lambda _: [],
    build_setting = config.bool(flag = True),
)
