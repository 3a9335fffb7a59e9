"""A name that ends in .gz means gzip, for every kind of file that is read or written."""

import gzip

import pytest

import exactnn as xn

PROPERTY = b"(declare-const X_0 Real) (declare-const Y_0 Real) (assert (< Y_0 0.1))"


@pytest.mark.parametrize("suffix", [".json", ".npz", ".onnx", ".nnet", ".pt", ".safetensors"])
def test_networks_are_packed_and_unpacked(tmp_path, suffix):
    net = xn.Network.from_layers([([[1, -2], [3, 0.5]], [1, 0])], output_activation="linear")
    packed, plain = tmp_path / f"net{suffix}.GZ", tmp_path / f"net{suffix}"
    xn.save(net, packed)
    plain.write_bytes(gzip.decompress(packed.read_bytes()))
    assert xn.load(packed)([1, 2]) == xn.load(plain)([1, 2]) == (-2, 4)


def test_properties_and_tables_are_unpacked(tmp_path):
    files = {"p.vnnlib": PROPERTY, "t.csv": b"a,b,y\n0.1,2,1\n3,4,0\n"}
    for (name, data), load in zip(files.items(), [xn.load_property, xn.load_table]):
        (tmp_path / name).write_bytes(data)
        (tmp_path / f"{name}.gz").write_bytes(gzip.compress(data))
        assert load(tmp_path / f"{name}.gz") == load(tmp_path / name)


@pytest.mark.parametrize(
    "damage",
    [
        gzip.decompress,
        lambda data: data[:-9],
        lambda data: data[:-8] + b"\0" * 8,
        lambda data: data[:10] + b"\xff" + data[11:],
    ],
    ids=["plain", "cut short", "checksum", "stream"],
)
def test_damage_is_refused(tmp_path, damage):
    (path := tmp_path / "p.vnnlib.gz").write_bytes(damage(gzip.compress(PROPERTY)))
    with pytest.raises(xn.InputError, match=r"p\.vnnlib\.gz is no gzip file, or a damaged one"):
        xn.load_property(path)


def test_the_limit_is_on_the_unpacked_size(tmp_path, monkeypatch):
    monkeypatch.setattr("exactnn.base.files.MAX_FILE_BYTES", 2**20)
    (path := tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"0" * (2**20 + 1)))
    with pytest.raises(xn.LimitError, match="unpacked, is past the limit of 1 MiB"):
        xn.load_table(path)
