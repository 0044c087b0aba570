"""Has Lacuna read a file of Python's safetensors, and reads what Lacuna writes of it."""

import subprocess
import sys
import tempfile

import torch
from safetensors.torch import load_file, save_file

names = "bool uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64".split()
tensors = {name: (50 * torch.rand(3, 5)).to(getattr(torch, name)) for name in names}
tensors |= {"scalar": torch.tensor(1.5), 'empty "é"': torch.zeros(0, 2)}

with tempfile.TemporaryDirectory() as folder:
    save_file(tensors, f"{folder}/theirs", metadata={"format": "pt"})
    subprocess.run([sys.argv[1], f"{folder}/theirs", f"{folder}/ours"], check=True)
    torch.testing.assert_close(load_file(f"{folder}/ours"), tensors, rtol=0, atol=0)
print(f"{len(tensors)} tensors came back from Lacuna unchanged")
