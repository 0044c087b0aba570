load(":objects.bzl", "objects")

objects(
    name = "objects",
    library = "//:lacuna",
    visibility = ["//tests:__subpackages__"],
)

objects(
    name = "distributed_objects",
    library = "//train/distributed",
    without = "//:lacuna",
)
