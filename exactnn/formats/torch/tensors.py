"""Torch's tensors as numpy arrays. Importing this imports torch."""

import numpy as np
import torch

from exactnn.base.errors import Unsupported


def check_dense(tensor: torch.Tensor) -> None:
    if tensor.is_meta:
        raise Unsupported("a tensor on the meta device has no numbers")
    is_dense = tensor.layout == torch.strided and not tensor.is_nested
    if not is_dense or tensor.is_complex() or tensor.is_quantized:
        raise Unsupported("this is not a dense tensor of real numbers")


def as_array(tensor: torch.Tensor) -> np.ndarray:
    """Floats of any width become float64, which holds their bits."""
    check_dense(tensor)
    tensor = tensor.detach().cpu()
    return (tensor.double() if tensor.is_floating_point() else tensor).numpy(force=True)
