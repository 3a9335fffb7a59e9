"""Files and other libraries' objects, in and out."""

FORMATS = {
    ".json": "network_json",
    ".npz": "npz",
    ".onnx": "onnx.file",
    ".nnet": "nnet",
    ".pt": "torch.file",
    ".pth": "torch.file",
    ".safetensors": "safetensors_file",
}
"""The module of this package for each extension, imported when it is first needed.

Each has ``read(path, **options)``, whose errors name the file, and may have
``write(network, path, allow_rounding, **options)``.
"""
