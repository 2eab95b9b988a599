"""Which versions and extensions bring each feature."""

from collections.abc import Collection

from gltrace.spec import calls
from gltrace.spec.enums import GL

_NEVER = (99, 0)

# The desktop version, the ES version and the extensions, any one of which brings the feature.
FEATURES: dict[str, tuple[tuple[int, int], tuple[int, int], str]] = {
    "textures": ((1, 0), (1, 0), ""),
    "3D textures": ((1, 2), (3, 0), ""),
    "cube maps": ((1, 3), (2, 0), ""),
    "buffers": ((1, 5), (1, 1), ""),
    "shaders": ((2, 0), (2, 0), ""),
    "pixel store": ((1, 0), (3, 0), ""),
    "pixel buffers": ((2, 1), (3, 0), "ARB_pixel_buffer_object"),
    "framebuffers": ((3, 0), (3, 0), "ARB_framebuffer_object"),
    "vertex arrays": ((3, 0), (3, 0), "ARB_vertex_array_object"),
    "array textures": ((3, 0), (3, 0), "EXT_texture_array"),
    "1D textures": ((1, 0), _NEVER, ""),
    "1D arrays": ((3, 0), _NEVER, "EXT_texture_array"),
    "rectangles": ((3, 1), _NEVER, "ARB_texture_rectangle"),
    "texture buffers": ((3, 1), (3, 2), "ARB_texture_buffer_object OES_texture_buffer EXT_texture_buffer"),
    "uniform blocks": ((3, 1), (3, 0), "ARB_uniform_buffer_object"),
    "sync": ((3, 2), (3, 0), "ARB_sync"),
    "multisample textures": ((3, 2), (3, 1), "ARB_texture_multisample"),
    "multisample arrays": ((3, 2), (3, 2), "ARB_texture_multisample OES_texture_storage_multisample_2d_array"),
    "samplers": ((3, 3), (3, 0), "ARB_sampler_objects"),
    "swizzle": ((3, 3), (3, 0), "ARB_texture_swizzle EXT_texture_swizzle"),
    "instancing": ((3, 3), (3, 0), "ARB_instanced_arrays"),
    "cube arrays": ((4, 0), (3, 2), "ARB_texture_cube_map_array OES_texture_cube_map_array"),
    "indirect draws": ((4, 0), (3, 1), "ARB_draw_indirect"),
    "storage": ((4, 2), (3, 0), "ARB_texture_storage EXT_texture_storage"),
    "block store": ((4, 2), _NEVER, "ARB_compressed_texture_pixel_storage"),
    "images": ((4, 2), (3, 1), "ARB_shader_image_load_store"),
    "storage blocks": ((4, 3), (3, 1), "ARB_shader_storage_buffer_object"),
    "seamless": ((3, 2), _NEVER, ""),
    "program binaries": ((4, 1), (3, 1), ""),
    "buffer storage": ((4, 4), _NEVER, "ARB_buffer_storage"),
    "stencil textures": ((4, 3), (3, 1), "ARB_stencil_texturing"),
    "vertex bindings": ((4, 3), (3, 1), "ARB_vertex_attrib_binding"),
    "fixed restart": ((4, 3), (3, 0), "ARB_ES3_compatibility"),
    "buffer ranges": ((4, 3), (3, 2), "ARB_texture_buffer_range"),
    "views": ((4, 3), _NEVER, "ARB_texture_view OES_texture_view EXT_texture_view"),
    "labels": ((4, 3), (3, 2), "KHR_debug"),
    "query buffers": ((4, 4), _NEVER, "ARB_query_buffer_object"),
    "by name": ((4, 5), _NEVER, "ARB_direct_state_access"),
    "anisotropy": ((4, 6), _NEVER, "ARB_texture_filter_anisotropic EXT_texture_filter_anisotropic"),
    "sRGB decode": (_NEVER, _NEVER, "EXT_texture_sRGB_decode"),
    "level queries": ((1, 0), (3, 1), ""),
    "downloads": ((1, 0), _NEVER, ""),
}

TARGET_FEATURES = {
    GL.TEXTURE_1D: "1D textures",
    GL.TEXTURE_1D_ARRAY: "1D arrays",
    GL.TEXTURE_2D: "textures",
    GL.TEXTURE_2D_ARRAY: "array textures",
    GL.TEXTURE_CUBE_MAP: "cube maps",
    GL.TEXTURE_CUBE_MAP_ARRAY: "cube arrays",
    GL.TEXTURE_3D: "3D textures",
    GL.TEXTURE_RECTANGLE: "rectangles",
    GL.TEXTURE_BUFFER: "texture buffers",
    GL.TEXTURE_2D_MULTISAMPLE: "multisample textures",
    GL.TEXTURE_2D_MULTISAMPLE_ARRAY: "multisample arrays",
}


def has_function(name: str, profile: str, version: tuple[int, ...], extensions: Collection[str]) -> bool:
    return is_provided(calls.providers(name), profile, version, extensions)


def is_provided(sources: list[str], profile: str, version: tuple[int, ...], extensions: Collection[str]) -> bool:
    api = "es" if profile == "es" else "gl"
    return any(
        f"GL_{source}" in extensions or (source.startswith(api) and version >= tuple(map(int, source[2:].split("."))))
        for source in sources
    )


def features(profile: str, version: tuple[int, ...], extensions: Collection[str]) -> frozenset[str]:
    """The keys of FEATURES that such a context has, and `legacy` where it has the fixed-function pipeline."""
    found = {
        feature
        for feature, (desktop, es, names) in FEATURES.items()
        if version >= (es if profile == "es" else desktop) or any(f"GL_{name}" in extensions for name in names.split())
    }
    return frozenset(found | {"legacy"} if profile == "compatibility" else found)
