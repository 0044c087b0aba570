"""Runs a pretrained BERT in Lacuna and in Hugging Face's PyTorch model, and compares the outputs.

usage: compare_bert.py ENCODE_WITH_BERT MODEL_FOLDER

The model is downloaded into the folder if it is not there.
"""

import pathlib
import subprocess
import sys
import tempfile

import huggingface_hub
import torch
import transformers
from safetensors.torch import load_file, save_file

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TOLERANCE = 1e-4

program, folder = sys.argv[1:]
huggingface_hub.utils.disable_progress_bars()
transformers.logging.disable_progress_bar()
transformers.logging.set_verbosity_error()
for name in ["config.json", "model.safetensors"]:
    if not pathlib.Path(folder, name).exists():
        huggingface_hub.hf_hub_download(MODEL, name, local_dir=folder)

model = transformers.BertModel.from_pretrained(folder).eval()
ids = torch.randint(model.config.vocab_size, (8, 64), generator=torch.Generator().manual_seed(0))
with tempfile.TemporaryDirectory() as scratch, torch.no_grad():
    save_file({"ids": ids}, f"{scratch}/in")
    subprocess.run([program, folder, f"{scratch}/in", f"{scratch}/out"], check=True)
    difference = (load_file(f"{scratch}/out")["output"] - model(ids).last_hidden_state).abs().max().item()

print(f"{MODEL}: the outputs differ by at most {difference:.1e}")
sys.exit(not difference <= TOLERANCE)
