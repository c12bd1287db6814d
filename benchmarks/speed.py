"""Times Mansard beside its baselines, on real imagery, in one run on an idle CPU.

    pip install -r benchmarks/requirements.txt
    python benchmarks/speed.py              # as this processor runs it: in bf16, if it has the instructions
    python benchmarks/speed.py --avx2       # as a laptop without them would: in fp32, with AVX2 and nothing newer

ONNX Runtime cannot be held to AVX2, so with --avx2 the U-Net may still use AVX-512, which favours it.
"""

import os
import sys
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from pathlib import Path
from tempfile import TemporaryDirectory

PARTS = "km2", "roof", "photo", "outside"
AVX2 = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENCV_CPU_DISABLE": "AVX512-SKX",
}
"""The libraries read these as they load."""


def main() -> None:
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--avx2", action="store_true")
    parser.add_argument("--size", type=float, default=1, help="the share of the usual inputs, for a quick trial")
    options = parser.parse_args()
    os.environ.update(AVX2 if options.avx2 else {})
    from mansard.engine.runtime.devices import describe_device
    from timing import targets

    print(device := describe_device("cpu"), "With AVX2 only." * options.avx2, flush=True)
    if options.avx2 and "float32" not in device:
        sys.exit("Mansard did not choose fp32, so these would not be a laptop's figures.")
    for part in options.parts:
        with TemporaryDirectory() as folder:
            getattr(targets, part)(Path(folder), options.size)


if __name__ == "__main__":
    main()
