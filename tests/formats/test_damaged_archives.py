"""An archive has checksums, so damage gives the same network or an error, never another one."""

from contextlib import suppress

import pytest
import torch

import exactnn as xn

SMALL, WIDE = xn.Network.random((2, 3, 2), 1), xn.Network.random((40, 40, 2), 1)


def load(path):
    chain = {"activation": "relu", "layers": ["0", "2"]}
    return xn.load(path, **(chain if path.suffix in (".pt", ".safetensors") else {}))


def saved(path, net):
    xn.save(net, path)
    return path.read_bytes()


@pytest.mark.parametrize("name", ["net.npz", "net.pt"])
def test_a_changed_byte_never_gives_another_network(tmp_path, name):
    path = tmp_path / name
    whole = saved(path, SMALL)
    directory = whole.index(b"PK\x01\x02")
    for place in [*range(0, directory, 13), *range(directory, len(whole))[:520]]:
        path.write_bytes(whole[:place] + b"\xff" + whole[place + 1 :])
        with suppress(xn.ExactNNError):
            assert load(path).to_json()["layers"] == SMALL.to_json()["layers"], place


@pytest.mark.parametrize("kind", [b"<f4", b"<i8", b">f8"])
def test_a_changed_header_of_a_long_array_is_noticed(tmp_path, kind):
    path = tmp_path / "net.npz"
    path.write_bytes(saved(path, WIDE).replace(b"<f8", kind, 1))
    with pytest.raises(xn.InputError, match="damaged"):
        xn.load(path)


@pytest.mark.parametrize("suffix", [".npz", ".pt", ".safetensors", ".onnx"])
def test_a_file_that_is_cut_short_is_refused(tmp_path, suffix):
    path = tmp_path / f"net{suffix}"
    whole = saved(path, SMALL)
    for length in range(0, len(whole) * 3 // 4, 23):
        path.write_bytes(whole[:length])
        with pytest.raises(xn.InputError, match=path.name):
            load(path)


def test_a_file_that_torch_wrote_without_checksums_is_read(tmp_path):
    torch.serialization.set_crc32_options(False)
    try:
        xn.save(SMALL, tmp_path / "net.pt")
    finally:
        torch.serialization.set_crc32_options(True)
    assert load(tmp_path / "net.pt")([1, 2]) == SMALL([1, 2])
