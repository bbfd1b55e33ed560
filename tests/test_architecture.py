"""The package's imports follow the layers of docs/architecture.md."""

import ast
from graphlib import TopologicalSorter

from tests.support import ROOT

# Each layer may import only from itself and from earlier layers.
LAYERS = [
    *("sampler", "text_utils", "errors", "limits", "kernel", "model", "readers", "report"),
    *("render", "writers", "checking", "api", "cli"),
]
ALLOWED_LAYERS_BY_LIBRARY = {
    "click": {"cli"},
    "rich": {"render", "cli"},
    "yaml": {"readers", "writers"},
    "numba": {"kernel"},
}
# The public constructor `Problem(documents, topics, ...)` parses its arguments, by a lazy import.
UPWARD_IMPORT = "lda_trace.model.problem", "lda_trace.readers.problem_config"
ENTRY_MODULES = {"lda_trace", "lda_trace.__main__"}


def get_module_name(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


MODULE_PATHS = {get_module_name(path): path for path in (ROOT / "lda_trace").rglob("*.py")}


def get_layer(module):
    return module.split(".")[1]


def find_imports(module):
    """Return the names of the modules that `module` imports, except for `UPWARD_IMPORT`."""
    imported = set()
    for node in ast.walk(ast.parse(MODULE_PATHS[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            imported.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                imported.add(submodule if submodule in MODULE_PATHS else node.module)
    return {name for name in imported if (module, name) != UPWARD_IMPORT}


def find_internal_imports(module):
    return find_imports(module) & MODULE_PATHS.keys()


def test_layers_import_only_earlier_layers():
    for module in MODULE_PATHS.keys() - ENTRY_MODULES:
        for name in find_internal_imports(module):
            assert LAYERS.index(get_layer(name)) <= LAYERS.index(get_layer(module)), (module, name)


def test_only_api_and_cli_import_checking():
    importing_layers = {
        get_layer(module)
        for module in MODULE_PATHS.keys() - ENTRY_MODULES
        if any(get_layer(name) == "checking" for name in find_internal_imports(module))
    }
    assert importing_layers == {"checking", "api", "cli"}


def test_libraries_stay_in_their_layers():
    for module in MODULE_PATHS.keys() - ENTRY_MODULES:
        for name in find_imports(module):
            allowed_layers = ALLOWED_LAYERS_BY_LIBRARY.get(name.split(".")[0], LAYERS)
            assert get_layer(module) in allowed_layers, (module, name)


def test_import_graph_has_no_cycle():
    graph = {module: find_internal_imports(module) for module in MODULE_PATHS}
    assert len(list(TopologicalSorter(graph).static_order())) == len(MODULE_PATHS)
