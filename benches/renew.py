"""Runs the scripts that docs/benchmarks.md names, or just the given ones, and puts their tables into it."""

import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
PAGE = HERE.parent / "docs" / "benchmarks.md"

for name in sys.argv[1:] or re.findall(r"<!-- (\w+\.py) -->", PAGE.read_text("utf-8")):
    print(name, flush=True)
    tables = subprocess.check_output([sys.executable, "-X", "utf8", HERE / name], encoding="utf-8")
    before, marker, rest = PAGE.read_text("utf-8").partition(f"<!-- {name} -->\n")
    PAGE.write_text(f"{before}{marker}{tables}{rest[rest.index('<!-- end -->') :]}", "utf-8")
