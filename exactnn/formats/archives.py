"""The zip archives that .npz and .pt files are."""

import io
import zipfile

from exactnn.base.errors import LimitError
from exactnn.base.files import MAX_FILE_BYTES

_FOLDER = 0x10


def whole_archive(data: bytes) -> zipfile.ZipFile:
    """The archive, once its size, its directory and its checksums are found right.

    Neither numpy nor torch sees to that, so a damaged file could be read as another network.
    Damage raises whatever zipfile and its decompressors raise.
    """
    archive = zipfile.ZipFile(io.BytesIO(data))
    members = archive.infolist()
    if sum(member.file_size for member in members) > MAX_FILE_BYTES:
        raise LimitError(f"unpacked, it is past the limit of {MAX_FILE_BYTES // 2**20} MiB")
    count_at = data.rfind(b"PK\x05\x06") + 10  # In the record that ends the directory.
    if int.from_bytes(data[count_at : count_at + 2], "little") != min(len(members), 0xFFFF):
        raise zipfile.BadZipFile("its directory has lost some members")
    for member in members:
        if member.file_size and member.external_attr & _FOLDER:  # torch would leave it unread.
            raise zipfile.BadZipFile("a member is marked as a folder")
        if member.CRC:  # torch can be told to write no checksums.
            archive.read(member)
    return archive
