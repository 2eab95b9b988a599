"""Checks over the model, one family a file. Importing a family registers its rules and checks."""

from gltrace.eager_imports import eager_imports

with eager_imports():
    from gltrace.rules import (  # noqa: F401
        arrays,
        barriers,
        bindings,
        copies,
        fixed_function,
        image_units,
        images,
        lookups,
        mipmaps,
        parameters,
        regions,
        render_targets,
        storage,
        subjects,
        transfers,
        validator,
        views,
    )
