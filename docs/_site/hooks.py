"""MkDocs' hooks: the README as the home page, the generated reference, and equations."""

import re
import runpy
from pathlib import Path

from latex2mathml.converter import convert
from mkdocs.structure.files import File

ROOT = Path(__file__).parents[2]
# Pages link to these as they lie in a checkout, outside docs/.
COPIED = ("notebooks/tour.ipynb", "LICENSE", "CITATION.cff", "CHANGELOG.md")
REFERENCE = runpy.run_path(str(Path(__file__).with_name("reference.py")))["PAGES"]


def on_files(files, config):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    files.append(File.generated(config, "index.md", content=readme.replace("](docs/", "](")))
    for name in COPIED:
        files.append(File.generated(config, name, abs_src_path=str(ROOT / name)))
    return files


def on_page_markdown(markdown, page, **_):
    if write := REFERENCE.get(page.file.src_uri):
        markdown = f"{markdown}\n{write()}"
    for name in COPIED:
        markdown = markdown.replace(f"../{name})", f"{name})")
    markdown = markdown.replace("../README.md", "index.md")
    markdown = markdown.replace("../conf/base/catalog.yml)", "reference/outputs.md)")
    markdown = markdown.replace("../conf/base)", "reference/parameters.md)")
    # MathML needs no script, so the site works offline. GitHub draws the same blocks.
    return re.sub(r"```math\n(.*?)```", _equation, markdown, flags=re.S)


def _equation(block):
    return f"<div>{convert(block[1], display='block')}</div>"
