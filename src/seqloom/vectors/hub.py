"""The files of a Hugging Face model, from a folder, the local cache or the hub."""

from pathlib import Path

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import GatedRepoError, HFValidationError, RemoteEntryNotFoundError, RepositoryNotFoundError

from seqloom.errors import InputError
from seqloom.io.hub_names import GATED, may_be_hub_name

CHOICES = (
    "Give --vectors the name of another Hugging Face model, or a folder that holds one, or a file of word vectors; "
    "or use --vectors none to train without pretrained vectors."
)


def find_file(source: str, *names: str, advice: str = CHOICES) -> Path | None:
    """The first of `names` that the model has. What is cached is used without asking the network."""
    folder = Path(source).expanduser()
    if folder.is_dir():
        return next((folder / name for name in names if (folder / name).is_file()), None)
    if not may_be_hub_name(source):
        raise InputError(f"{source}: no such file or folder. Check the path. {advice}")
    try:
        for name in names:
            cached = try_to_load_from_cache(source, name)
            if isinstance(cached, str):
                return Path(cached)
            if cached is None and (downloaded := _download(source, name)):  # else: known not to exist
                return downloaded
    except GatedRepoError as error:
        raise InputError(f"{source}: {GATED} {advice}") from error
    except (HFValidationError, RepositoryNotFoundError) as error:
        raise InputError(f"{source}: no such file or folder, and no public model has this name. {advice}") from error
    except Exception as error:  # the hub's client raises its own, its HTTP library's and the system's errors
        cause = getattr(error, "strerror", None) or "the hub cannot be reached, or does not serve this model"
        raise InputError(
            f"{source}: this model is not in the cache, and the download failed: {cause}. {advice}"
        ) from error
    return None


def _download(source: str, name: str) -> Path | None:
    try:
        return Path(hf_hub_download(source, name))
    except RemoteEntryNotFoundError:
        return None
