"""A model that was published on the Hugging Face hub, as OWNER/NAME or OWNER/NAME@REVISION."""

import json
import re
from pathlib import Path

from seqloom.errors import InputError
from seqloom.io.hub_names import GATED, may_be_hub_name


def is_hub_name(source: str) -> bool:
    """Where the owner is a folder here, the rest is more likely mistyped than remote."""
    return "/" in source and may_be_hub_name(source) and not Path(source).parent.exists()


def fetch(name: Path, manifest: str, own_files: re.Pattern[str], *, download: bool) -> Path:
    """Its folder in the cache. What is cached is used without asking the network."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import GatedRepoError, RemoteEntryNotFoundError

    repository, _, revision = name.as_posix().partition("@")

    def get(file: str, revision: str | None) -> Path:
        if isinstance(cached := try_to_load_from_cache(repository, file, revision=revision), str):
            return Path(cached)
        if not download:
            raise InputError(
                f"{name}: not a model: there is no such folder, and de-identifying makes no network request. Check "
                f"the path or, if this is on the Hugging Face hub, fetch it first with `seqloom info {name}`."
            )
        return Path(hf_hub_download(repository, file, revision=revision))

    try:
        folder = get(manifest, revision or None).parent
        for file in filter(own_files.fullmatch, json.loads((folder / manifest).read_bytes())["files"]):
            get(file, folder.name)  # which is the commit
    except InputError:
        raise
    except GatedRepoError as error:
        raise InputError(f"{name}: {GATED}") from error
    except (RemoteEntryNotFoundError, json.JSONDecodeError, KeyError, TypeError) as error:
        raise InputError(
            f"{name}: not a model: this repository does not hold what `seqloom train` writes. To learn from another "
            "kind of model, give it to `seqloom train --teacher`."
        ) from error
    except Exception as error:  # the hub's client raises its own, its HTTP library's and the system's errors
        raise InputError(
            f"{name}: not a model: there is no such folder, and the Hugging Face hub has none of this name or cannot "
            "be reached. Check the path. A private repository needs HF_TOKEN."
        ) from error
    return folder
