"""Zstandard, which bags and depth images both use."""

import sys

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["ZSTD_MAGIC", "zstd"]

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
