"""Turns the plugin's errors into Processing's."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from qgis.core import QgsProcessingException

from ..common import CancelledError, PluginError


@contextmanager
def plain_errors(feedback: Any) -> Iterator[None]:
    try:
        yield
    except PluginError as error:
        if error.log:
            feedback.pushConsoleInfo(error.log)
        raise QgsProcessingException(str(error)) from None
    except CancelledError:
        raise QgsProcessingException("Cancelled. Nothing was written.") from None
