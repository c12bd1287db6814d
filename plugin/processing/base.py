"""What Mansard's algorithms share."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from qgis.core import QgsProcessingAlgorithm, QgsProcessingException

from ..client.engine import Engine
from ..common import CancelledError, PluginError
from .parameters import Values


class Algorithm(QgsProcessingAlgorithm):
    """`take` gets what is needed of the layers, on the main thread, and `work` then runs in the background."""

    key = title = about = ""
    if_cancelled = "Nothing was written."

    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self.engine = engine

    def createInstance(self) -> Algorithm:
        return type(self)(self.engine)

    def name(self) -> str:
        return self.key

    def displayName(self) -> str:
        return self.title

    def shortHelpString(self) -> str:
        return " ".join(self.about.split())

    def inputs(self) -> list[Any]:
        raise NotImplementedError

    def outputs(self) -> list[Any]:
        raise NotImplementedError

    def take(self, values: Values) -> None:
        raise NotImplementedError

    def work(self, context: Any, feedback: Any) -> dict[str, Any]:
        raise NotImplementedError

    def finish(self, feedback: Any) -> None:
        """On the main thread again, for what must be written to layers that are open."""

    def initAlgorithm(self, config: Any = None) -> None:
        for parameter in self.inputs():
            self.addParameter(parameter)
        for output in self.outputs():
            self.addOutput(output)

    @contextmanager
    def _plain_errors(self, feedback: Any) -> Iterator[None]:
        try:
            yield
        except PluginError as error:
            if error.log:
                feedback.pushConsoleInfo(error.log)
            raise QgsProcessingException(str(error)) from None
        except CancelledError:
            raise QgsProcessingException(f"Cancelled. {self.if_cancelled}") from None

    def prepareAlgorithm(self, parameters: dict[str, Any], context: Any, feedback: Any) -> bool:
        with self._plain_errors(feedback):
            self.take(Values(self, parameters, context))
        return True

    def processAlgorithm(self, parameters: dict[str, Any], context: Any, feedback: Any) -> dict[str, Any]:
        with self._plain_errors(feedback):
            return self.work(context, feedback)

    def postProcessAlgorithm(self, context: Any, feedback: Any) -> dict[str, Any]:
        with self._plain_errors(feedback):
            self.finish(feedback)
        return {}
