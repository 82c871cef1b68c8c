"""Runs the scripts that the manual names, or just the given ones, and puts their tables into it."""

import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
PAGES = {
    name: page
    for page in sorted((HERE.parent / "docs").glob("*.md"))
    for name in re.findall(r"<!-- (\w+\.py) -->", page.read_text("utf-8"))
}

for name in sys.argv[1:] or PAGES:
    print(name, flush=True)
    tables = subprocess.check_output([sys.executable, "-X", "utf8", HERE / name], encoding="utf-8")
    before, marker, rest = PAGES[name].read_text("utf-8").partition(f"<!-- {name} -->\n")
    PAGES[name].write_text(f"{before}{marker}{tables}{rest[rest.index('<!-- end -->') :]}", "utf-8")
