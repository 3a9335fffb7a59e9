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

Each has ``read(path, **options) -> Network``, whose errors name the file, and may have
``write(network, allow_rounding, **options) -> bytes``. Their keywords are the options of ``load``
and ``save``.
"""
