"""Names for the array kinds that cross module borders."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

Image: TypeAlias = Array
"""(height, width, 3) uint8 RGB. Pixel coordinates are continuous (x, y), from the image's top-left corner."""

Size: TypeAlias = tuple[int, int]
"""(width, height) in pixels."""

BLANK = 116
"""The grey that networks see where there is no imagery."""
