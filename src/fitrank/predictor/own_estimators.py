"""Pipelines that have no plain form, as live objects in skops' layout. Nothing is a pickle."""

import json
import sys
import warnings
from collections.abc import Collection, Sequence
from io import BytesIO
from shlex import quote
from zipfile import ZIP_DEFLATED, ZipFile

from skops import io
from skops.io.exceptions import UntrustedTypesFoundException

from fitrank.errors import DataError
from fitrank.predictor.forests import from_parts, to_parts
from fitrank.predictor.format_1 import SCHEMA
from fitrank.predictor.member import Member
from fitrank.predictor.trust import TRUSTED, check_roles, make_safe


def dump_live(members: Sequence[Member]) -> bytes:
    """A zip archive."""
    return bytes(io.dumps(list(map(to_parts, members)), compression=ZIP_DEFLATED, compresslevel=1))


def types_in(content: bytes) -> list[str]:
    """Those that need trust. skops writes a lambda or a local class without complaint."""
    needed: list[str] = io.get_untrusted_types(data=content)
    for name in needed:
        module, _, own = name.rpartition(".")
        if module in sys.modules and not hasattr(sys.modules[module], own):
            raise ValueError(f"{own} is not defined at the top level of a module. Define it there")
    return needed


def load_live(content: bytes, trust: Collection[str], name: object) -> list[Member]:
    with ZipFile(BytesIO(content)) as archive:
        check_roles(json.loads(archive.read(SCHEMA)))
    trusted = {*TRUSTED, *trust}
    try:
        # Libraries warn of every other version. The probe finds out whether that matters.
        with warnings.catch_warnings(action="ignore"):
            parts = io.loads(content, trusted=sorted(trusted))
    except UntrustedTypesFoundException:
        names = sorted(set(io.get_untrusted_types(data=content)) - trusted)
        every = [*trust, *names]
        options = " ".join(f"--trust {quote(each)}" for each in every)
        raise DataError(
            f"{name} holds types outside the trusted list: {', '.join(names)}. Loading it would "
            f"run their code. If you trust the file, add {options} (in Python, trust={every})."
        ) from None
    # Format 1 had one pipeline, and no list.
    members = [from_parts(each) for each in (parts if isinstance(parts, list) else [parts])]
    make_safe(members)
    return members
