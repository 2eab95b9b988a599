"""Saves each texture as the GPU has it when it is deleted, or when the replay ends."""

import numpy as np

from gltrace.model.context import Context
from gltrace.model.textures import Texture
from replay.gallery import Gallery
from replay.gpu.inspector import Inspector, Visit
from replay.gpu.passes import RefusedError
from replay.gpu.texels import read_image
from replay.summary import ReplaySummary


def save_texture(
    inspector: Inspector, gallery: Gallery, summary: ReplaySummary, context: Context, texture: Texture
) -> None:
    for level in sorted({level for (_, level), image in texture.images.items() if min(image.size)}):
        try:
            with inspector.visit(context, texture) as visit:
                _save_level(visit, gallery, context, texture, level)
        except RefusedError as reason:
            summary.note(f"level {level} of {texture} is not saved: {reason}")


def _save_level(visit: Visit, gallery: Gallery, context: Context, texture: Texture, level: int) -> None:
    present = [face for face in range(6) if (face, level) in texture.images]
    faces = [read_image(visit.passes, texture, visit.name, face, level) for face in present]
    if len({(face.shape, face.dtype) for face in faces}) > 1:
        raise RefusedError("its faces differ in size or format")
    gallery.save_level(context, texture, level, np.concatenate(faces))
