"""safetensors_round_trip.py COPY: has Lacuna copy files of Python's safetensors, and reads the copies."""

import json
import subprocess
import sys
import tempfile

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file


def through_lacuna(tensors, metadata=None):
    """The tensors and the metadata of what Lacuna saves, after loading a file of these."""
    with tempfile.TemporaryDirectory() as folder:
        save_file(tensors, f"{folder}/theirs", metadata)
        subprocess.run([sys.argv[1], f"{folder}/theirs", f"{folder}/ours"], check=True)
        with safe_open(f"{folder}/ours", "pt") as file:
            return load_file(f"{folder}/ours"), file.metadata()


def assert_same(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0, equal_nan=True)


def check_dense():
    names = "bool uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64".split()
    tensors = {name: (50 * torch.rand(3, 5)).to(getattr(torch, name)) for name in names}
    tensors |= {"scalar": torch.tensor(1.5), 'empty "é"': torch.zeros(0, 2)}
    copies, metadata = through_lacuna(tensors)
    assert_same(copies, tensors)
    assert (metadata["format"], metadata["lacuna.version"]) == ("pt", "2"), metadata


def check_widened():
    """The types that Lacuna lacks: the edges of each unsigned one, and every 8-bit float that Python writes."""
    tensors, expected = {}, {}
    for narrow, wide, bits in [("uint16", "int32", 16), ("uint32", "int64", 32), ("uint64", "int64", 63)]:
        numbers = [0, 1, 2 ** (bits - 1) - 1, 2 ** (bits - 1), 2**bits - 1]
        tensors[narrow] = torch.tensor(numbers, dtype=getattr(torch, narrow))
        expected[narrow] = torch.tensor(numbers, dtype=getattr(torch, wide))
    for name in "e4m3fn e5m2 e8m0fnu".split():
        tensors[name] = torch.arange(256, dtype=torch.uint8).view(getattr(torch, f"float8_{name}"))
        expected[name] = tensors[name].to(torch.bfloat16 if name == "e8m0fnu" else torch.float16)
    assert_same(through_lacuna(tensors)[0], expected)


def check_sparse():
    """The manual's recipe, at the largest size for each type of indices. The input is version 1."""
    sizes = {"uint8": 2**8, "int16": 2**15, "uint16": 2**16, "int32": 2**31, "uint32": 2**32, "int64": 2**40}
    for index_type, size in sizes.items():
        for layout in ["coo", "csr", "csc"]:
            shape = [3, size]
            indices = torch.tensor([[0, 1, 2], [size - 1, 0, size // 2]])
            values = torch.tensor([1.5, -2.0, 3.0])
            described = {"w": {"layout": layout, "shape": shape}}
            t, metadata = through_lacuna(
                {"w:indices": indices, "w:values": values},
                {"lacuna.version": "1", "lacuna.sparse": json.dumps(described)},
            )
            assert t["w:indices"].dtype == getattr(torch, index_type), t
            assert json.loads(metadata["lacuna.sparse"]) == described, metadata

            rebuilt = torch.sparse_coo_tensor(t["w:indices"], t["w:values"], shape).coalesce()

            assert_same((rebuilt.indices(), rebuilt.values()), (indices, values))


torch.sparse.check_sparse_tensor_invariants.enable()
check_dense()
check_widened()
check_sparse()
print("Python's safetensors and Lacuna read each other's files")
