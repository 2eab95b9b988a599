"""Chooses what to compress. The program waits for it, and on a noisy picture it costs more than the write."""

import zstandard

_TINY = 512
"""As a rule the few calls between two blobs, beside which they count for nothing."""
_SAMPLE = 32 << 10
_LARGE = 8 * _SAMPLE
_QUICK_SETTINGS = zstandard.ZstdCompressionParameters.from_level(-1)
"""They only find repeats. A plain level would try harder on a sample than on the whole."""
_PICTURE_SETTINGS = zstandard.ZstdCompressionParameters.from_level(1, hash_log=8)
"""Few repeats and then Huffman codes, which on pictures save the most for their time."""
_MARGIN, _LEAST_GOAL, _LEAST_GAIN = 1.5, 0.0035, 0.05
_STREAM, _SAMPLED_IN_A_STREAM = 16, 4
"""After so many of one length in a row, only each so-manyth is sampled while nothing is owed."""


class Compressor:
    """Large data is compressed just often enough to save a little more than finding its repeats would have."""

    def __init__(self) -> None:
        self._quick = zstandard.ZstdCompressor(compression_params=_QUICK_SETTINGS).compress
        self._thorough = zstandard.ZstdCompressor(compression_params=_PICTURE_SETTINGS).compress
        self._owed = self._goal = 0.0
        self._length = self._run = 0

    def compress(self, data: bytes | memoryview) -> bytes | memoryview:
        """Gives the data itself where compression does not pay."""
        if len(data) < _TINY:
            return data
        payload = self._quick(data) if len(data) < _LARGE else self._compress_large(data)
        return payload if len(payload) < len(data) else data

    def _compress_large(self, data: bytes | memoryview) -> bytes | memoryview:
        self._length, self._run = len(data), self._run + 1 if len(data) == self._length else 0
        if self._run > _STREAM and self._run % _SAMPLED_IN_A_STREAM and self._owed + self._goal <= 0:
            self._owed += self._goal
            return data
        sample = b"".join(data[at : at + _SAMPLE] for at in (len(data) // 4, 3 * len(data) // 4))
        by_repeats = 1 - len(self._quick(sample)) / len(sample)
        self._goal = len(data) * max(_MARGIN * by_repeats, _LEAST_GOAL)
        self._owed += self._goal
        if self._owed <= 0:
            return data
        is_worthwhile = by_repeats > _LEAST_GAIN or len(self._thorough(sample)) < (1 - _LEAST_GAIN) * len(sample)
        payload = self._thorough(data) if is_worthwhile else data
        self._owed = min(self._owed - (len(data) - len(payload)), 0) if is_worthwhile else -len(data) * _LEAST_GAIN
        return payload
