"""The view: the JavaScript and the style sheet that draw a figure in a browser. Start reading at canvas.js.

The scripts in this folder serve any page. Those in `jupyter/` connect them to a notebook.
"""

from pathlib import Path

FOLDER = Path(__file__).parent
STYLE = FOLDER / "style.css"


def script(*folders: Path) -> str:
    """Join the scripts in these folders into one module, since a widget's script cannot import other files."""
    paths = [path for folder in folders for path in sorted(folder.glob("*.js"))]
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)
