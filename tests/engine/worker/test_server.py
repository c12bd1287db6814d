import json
import subprocess
import sys


def test_the_worker_answers_survives_errors_and_ends_with_its_pipe(root, scene):
    command = [sys.executable, "-I", root / "cli/launch.py", "worker"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as worker:

        def ask(operation, **arguments):
            print(json.dumps({"id": 1, "operation": operation, "arguments": arguments}), file=worker.stdin, flush=True)
            return json.loads(worker.stdout.readline())

        assert json.loads(worker.stdout.readline()) == {"type": "hello", "prefix": sys.prefix}
        assert "not a model" in ask("warm_up", model="absent", device="cpu")["message"]
        assert "Traceback" in ask("can_open")["log"]
        assert ask("can_open", raster=str(scene.raster)) == {"type": "result", "value": True}
        worker.stdin.close()
        assert worker.wait(10) == 0
