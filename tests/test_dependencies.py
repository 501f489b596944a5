import ast
import sys
import tomllib
from importlib.metadata import packages_distributions

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support import REPOSITORY

PROJECT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text("utf-8"))["project"]


def imported_modules():
    for path in (REPOSITORY / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.split(".")[0]


def test_every_imported_package_is_declared():
    extras = PROJECT["optional-dependencies"]
    optional = [line for name in set(extras) - {"dev", "docs"} for line in extras[name]]
    lines = [*PROJECT["dependencies"], *optional]
    # Dask's extra of that name brings it.
    declared = {canonicalize_name(Requirement(line).name) for line in lines} | {"distributed"}
    providers = packages_distributions()
    undeclared = {
        module
        for module in set(imported_modules()) - sys.stdlib_module_names
        if not declared & set(map(canonicalize_name, providers.get(module, [module])))
    }
    assert not undeclared
