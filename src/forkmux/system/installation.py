"""Where this copy of forkmux is installed, and by what."""

import importlib.util
import json
import os
import sys
import sysconfig
from pathlib import Path

from forkmux.model import NamedTuple
from forkmux.system import programs

PROGRAMS = ("forkmux", "child", "childmux")


class Origin(NamedTuple):
    """What the installer was given, as it recorded it (PEP 610)."""

    requirement: str  # which installs the newest from the same place
    folder: Path | None  # if that is a folder
    editable: bool


def program(name: str) -> Path:
    """The path of one of our own programs."""
    schemes = sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user")
    places = [Path(sysconfig.get_path("scripts", scheme), name) for scheme in schemes]
    return next((path for path in places if path.exists()), places[0])


def is_on_path(name: str) -> bool:
    """Whether typing `name` runs ours."""
    found = programs.which(name)
    return found is not None and os.path.realpath(found) == os.path.realpath(program(name))


def manager() -> str:
    """`uv tool` or `pipx` if one of them owns this environment, else `uv` or `pip`."""
    if Path(sys.prefix, "uv-receipt.toml").exists():
        return "uv tool"
    if Path(sys.prefix, "pipx_metadata.json").exists():
        return "pipx"
    return "pip" if importlib.util.find_spec("pip") else "uv"


def version() -> str:
    """For code that `import forkmux` itself loads, and that so cannot import it.

    An editable install's metadata keeps the number that it was installed with.
    """
    return str(sys.modules["forkmux"].__version__)


def wheel() -> tuple[str, bytes]:
    """The name and content of a wheel of this very copy. The same files give the same bytes."""
    import importlib.metadata
    import io
    import zipfile

    installed, package = importlib.metadata.distribution("forkmux"), Path(__file__).parents[1]
    own = (p for p in sorted(package.rglob("*")) if p.is_file() and "__pycache__" not in p.parts)
    content = {str(path.relative_to(package.parent)): path.read_bytes() for path in own}
    about = f"forkmux-{installed.version}.dist-info"
    for name in ("METADATA", "WHEEL", "entry_points.txt"):
        content[f"{about}/{name}"] = (installed.read_text(name) or "").encode()
    listed = (*content, f"{about}/RECORD")
    content[f"{about}/RECORD"] = "".join(f"{name},,\n" for name in listed).encode()
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, data in content.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return f"forkmux-{installed.version}-py3-none-any.whl", stream.getvalue()


def origin() -> Origin | None:
    import importlib.metadata
    from urllib.parse import unquote, urlsplit

    recorded = importlib.metadata.distribution("forkmux").read_text("direct_url.json")
    if recorded is None:
        return None
    data = json.loads(recorded)
    if "dir_info" in data:
        folder = Path(unquote(urlsplit(data["url"]).path), data.get("subdirectory", ""))
        return Origin(str(folder), folder, data["dir_info"].get("editable", False))
    url = data["url"]
    if vcs := data.get("vcs_info"):
        revision = f"@{vcs['requested_revision']}" if "requested_revision" in vcs else ""
        url = f"{vcs['vcs']}+{url}{revision}"
    inside = f"#subdirectory={data['subdirectory']}" if "subdirectory" in data else ""
    return Origin(url + inside, None, False)
