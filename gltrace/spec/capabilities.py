"""What a context can do, and what each version of OpenGL promises that every context can."""

from collections.abc import Collection
from functools import cache, lru_cache
from typing import Final

from gltrace.spec import calls
from gltrace.spec.enums import GL, enums
from gltrace.spec.features import FEATURES, TARGET_FEATURES, features, has_function, is_provided
from gltrace.spec.tables import table_row, table_rows


@lru_cache(maxsize=1 << 12)
def enum_providers(value: int) -> list[str]:
    return "".join(table_row("providers.tsv", value)).split()


def known_extensions() -> tuple[str, ...]:
    sources = {source for _, text in table_rows("providers.tsv") for source in text.split()}
    sources.update(source for name in calls.function_names() for source in calls.providers(name))
    sources.update(source for _, _, names in FEATURES.values() for source in names.split())
    return tuple(sorted(f"GL_{source}" for source in sources if "_" in source))


def first_version(sources: list[str], profile: str) -> str:
    """Such as `OpenGL 4.2`, or an extension's name where no version brings it."""
    api, title = ("es", "OpenGL ES") if profile == "es" else ("gl", "OpenGL")
    versions = sorted(source[2:] for source in sources if source.startswith(api))
    extension = next((source for source in sources if "_" in source), None)
    return f"{title} {versions[0]}" if versions else f"GL_{extension}" if extension else "desktop OpenGL"


class Capabilities:
    def __init__(
        self, profile: str, version: tuple[int, ...], extensions: Collection[str], limits: dict[int, int]
    ) -> None:
        self.profile = profile
        self.version = version
        self.es = profile == "es"
        self.legacy = profile == "compatibility"
        self.extensions = frozenset(extensions)
        self.limits = limits
        self.features = features(profile, version, self.extensions)
        self._enums: dict[int, bool] = {}

    def __str__(self) -> str:
        number = ".".join(map(str, self.version))
        return f"OpenGL ES {number}" if self.es else f"OpenGL {number}" + " core" * (not self.legacy)

    def limit(self, pname: int) -> int:
        """One that was not recorded stops nothing."""
        return self.limits.get(pname, 1 << 30)

    @property
    def units(self) -> int:
        fixed_function_units = self.limits.get(GL.MAX_TEXTURE_UNITS, 0)
        return max(self.limit(GL.MAX_COMBINED_TEXTURE_IMAGE_UNITS), fixed_function_units)

    def unit_limit(self, *, of_images: bool) -> int:
        return self.limit(GL.MAX_IMAGE_UNITS) if of_images else self.units

    def has_target(self, target: int) -> bool:
        return TARGET_FEATURES.get(target) in self.features

    def has_function(self, name: str) -> bool:
        return has_function(name, self.profile, self.version, self.extensions)

    def has_enum(self, value: int) -> bool:
        if value not in self._enums:
            self._enums[value] = value < 0x200 or is_provided(
                enum_providers(value), self.profile, self.version, self.extensions
            )
        return self._enums[value]

    def is_extension_enum(self, value: int) -> bool:
        """Only an extension of this context defines it, so it may be good where gltrace's tables do not list it."""
        sources = enum_providers(value)
        return not is_provided(sources, self.profile, (99,), ()) and is_provided(sources, "", (), self.extensions)


_LIMIT_NAMES = enums("""MAX_TEXTURE_SIZE MAX_CUBE_MAP_TEXTURE_SIZE MAX_RECTANGLE_TEXTURE_SIZE MAX_3D_TEXTURE_SIZE
    MAX_ARRAY_TEXTURE_LAYERS MAX_COMBINED_TEXTURE_IMAGE_UNITS MAX_IMAGE_UNITS MAX_COLOR_TEXTURE_SAMPLES
    MAX_DEPTH_TEXTURE_SAMPLES MAX_INTEGER_SAMPLES TEXTURE_BUFFER_OFFSET_ALIGNMENT""")

# From the state tables of each version, in the order above.
_GUARANTEES = {
    "gl3.3": ((3, 3), (1024, 1024, 1024, 256, 256, 48, 0, 1, 1, 1, 256)),
    "gl4.1": ((4, 1), (16384, 16384, 16384, 2048, 2048, 80, 0, 1, 1, 1, 256)),
    "gl4.6": ((4, 6), (16384, 16384, 16384, 2048, 2048, 80, 8, 1, 1, 1, 256)),
    "gles3.0": ((3, 0), (2048, 2048, 0, 256, 256, 32, 0, 0, 0, 0, 256)),
}
PROFILES: Final = tuple(_GUARANTEES)


@cache
def guaranteed(name: str, *, legacy: bool) -> Capabilities:
    """A context with no extension and the least limits of one of PROFILES."""
    version, limits = _GUARANTEES[name]
    profile = "es" if name.startswith("gles") else "compatibility" if legacy else "core"
    return Capabilities(profile, version, (), dict(zip(_LIMIT_NAMES, limits)))
