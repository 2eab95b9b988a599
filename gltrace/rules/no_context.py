"""Uploads that reach no context. They are outside the model, which keeps all state by context."""

from gltrace.model.history import NEVER
from gltrace.model.shadow import Model, reads
from gltrace.rules.base import WARNING, Problem, rule
from gltrace.spec.calls import Function
from gltrace.trace.records import Call, ContextFacts, Event, Switch

# fmt: off
NO_CONTEXT = rule("TEX309", "no-current-context", WARNING, "2.1",
    """A context is current in one thread at a time. A call made before the window exists, or from a loader thread,
    reaches no context: it does nothing and raises no error.""")
# fmt: on


def gives_images(function: Function) -> bool:
    return (function.role == "upload" or ("Tex" in function.name and "Storage" in function.name)) and reads(function)


class LostUploads:
    """Takes every event that is not a call in a context."""

    def __init__(self) -> None:
        self._knows_contexts = False
        self._thread = 0
        self._first = (0, NEVER)
        """A thread, and its first texture call since it last had a context."""
        self._bound: int | None = None
        self.has_lost_a_name = False
        """glGenTextures gave 0, which accounts for units that are empty."""

    def feed(self, event: Event) -> Problem | None:
        if type(event) is ContextFacts:
            self._knows_contexts = True
        elif type(event) is Switch:
            self._thread = event.thread
            if event.context >= 0 and self._first[0] == event.thread:
                self._first = (event.thread, NEVER)
        elif type(event) is Call and _sets_up_texture(event.function):
            if self._first[0] != self._thread or self._first[1] is NEVER:
                self._first = (self._thread, (event.index, event.site))
                self._bound = None
            if event.function.core_name == "glBindTexture":
                self._bound = event.args[1]
            return self._problem(event) if gives_images(event.function) else None
        return None

    def account_for(self, upload: Call, model: Model) -> None:
        """Spares the texture that it was meant for a second finding."""
        name = upload.arguments.get("texture", self._bound)
        self.has_lost_a_name |= name == 0
        for share in model.groups.values():
            if name and (texture := share.textures.get(name)):
                texture.refused_at = (upload.index, upload.site)
                texture.touch()

    def _problem(self, call: Call) -> Problem:
        problem = NO_CONTEXT.problem(
            f"{call.function.name} did nothing",
            "no OpenGL context is current in this thread",
            "upload once the context is current, and in its thread; a loader thread needs a shared context of its own",
            (self._first[1], "this was the first texture call to have no context"),
        )
        # If none is ever seen, the program may use a window system that capture does not know.
        return problem if self._knows_contexts else problem._replace(unless=lambda: not self._knows_contexts)


def _sets_up_texture(function: Function) -> bool:
    return gives_images(function) or function.core_name in ("glGenTextures", "glCreateTextures", "glBindTexture")
