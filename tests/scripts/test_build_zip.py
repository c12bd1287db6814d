import json
import shutil
import subprocess
import sys


def test_detect_secrets_finds_nothing_in_the_zip(root, tmp_path):
    """plugins.qgis.org blocks a zip in which it does. A planted digest shows that the scan sees the cards."""
    path = subprocess.check_output([sys.executable, root / "scripts/build-zip", tmp_path / "dist"], text=True).strip()
    shutil.unpack_archive(path, unpacked := tmp_path / "unpacked")
    planted = "mansard/resources/models/roofs/planted.json"
    (unpacked / planted).write_text(json.dumps({"sha256": "0123456789abcdef" * 4}))
    scan = [sys.executable, "-m", "detect_secrets", "--cores", "1", "scan", "--all-files", "--no-verify"]
    assert list(json.loads(subprocess.check_output(scan, cwd=unpacked))["results"]) == [planted]
