exports_files(["operations.md"])
