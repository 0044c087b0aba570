load(":objects.bzl", "objects")

objects(
    name = "objects",
    library = "//:lacuna",
    visibility = ["//tests:__subpackages__"],
)
