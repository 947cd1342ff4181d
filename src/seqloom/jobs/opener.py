"""Opening a job's inputs to redact them."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from seqloom.data.clinical.parties import Parties
from seqloom.data.formats.documents import DocumentRewriter, FhirRewriter
from seqloom.data.formats.plain import GivenTexts
from seqloom.data.formats.registry import by_suffix
from seqloom.data.opening import open_rewriter
from seqloom.data.records.rewriting import Rewriter, Wanted
from seqloom.errors import InputError
from seqloom.io.files import Reject, refuse_pipes
from seqloom.io.reading import Reading
from seqloom.jobs.inputs import Inputs
from seqloom.jobs.records import Roles


class Opener:
    def __init__(self, inputs: Inputs, reading: Reading, roles: Roles, *, is_exact: bool, rejects: bool) -> None:
        if roles.group is not None and not inputs.texts:
            refuse_pipes(inputs.paths)
        if roles.group is not None and inputs.paths[0].is_dir():
            raise InputError(f"{inputs.paths[0]}: --group-column needs tables and nothing else. Name those files.")
        self._inputs, self.parties = inputs, Parties(self._find_parties)
        self.reject: Reject = lambda error, row: None
        """For the job to set, since it can begin only once its first input is open."""
        self._wanted = Wanted(
            reading,
            roles.columns,
            (lambda error, row: self.reject(error, row)) if rejects else None,
            is_exact,
            rules={name: rule.action for name, rule in roles.rules.items()} or None,
            parties=self.parties,
        )
        self.first = self._open(inputs.paths[0])

    def __iter__(self) -> Iterator[Rewriter]:
        """Once only, since a pipe cannot be opened again."""
        yield self.first
        yield from map(self._open, self._inputs.paths[1:])

    def _open(self, path: Path) -> Rewriter:
        wanted, reading = self._wanted, self._wanted.reading
        if self._inputs.texts:
            return GivenTexts(self._inputs.texts, wanted)
        # Whoever names a column of a JSON file means it to be read as a table, even if its rows are FHIR.
        is_a_table = bool(reading.text_columns and path.is_file() and by_suffix(path))
        rewriter = open_rewriter(path, wanted._replace(by_signature=not is_a_table))
        names_columns = wanted.columns or reading.text_columns or reading.sheet
        if names_columns and isinstance(rewriter, DocumentRewriter) and not self._inputs.are_several:
            raise InputError(
                f"{rewriter.file.name}: this is {rewriter.name.upper()}, which has no columns or sheets, and all of "
                "it is scanned. Leave out the options that name them."
            )
        return rewriter

    def _find_parties(self) -> None:
        for path in filter(Path.is_file, self._inputs.files()):
            with suppress(InputError):  # the job itself will report it
                if isinstance(rewriter := open_rewriter(path, Wanted(self._wanted.reading)), FhirRewriter):
                    rewriter.add_parties(self.parties)
