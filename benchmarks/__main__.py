"""Run the speed benchmarks, each in a separate process: `python -m benchmarks [NAME ...]`, from a checkout."""

import argparse
import subprocess
import sys

NAMES = (
    "solver",
    "basis",
    "libraries",
    "adapter_speed",
    "scale",
    "features",
    "reading",
    "first_paint",
    "page",
    "classroom",
)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)} (default: all)")
    names, failed = parser.parse_args().names or NAMES, []
    for name in names:
        print(f"\n# {name}", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode:
            failed.append(name)
    if failed:
        print(f"\nFailed benchmarks: {', '.join(failed)}", file=sys.stderr)
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
