import pytest

from tests.support.files import command, save


@pytest.fixture
def add(tmp_path):
    """Imports a table, or the lines of a study file, with the command. Gives what that prints."""

    def add(content, *options, slug="talks"):
        name = "s.jsonl" if isinstance(content, list) else "t.csv"
        return command("import_corpus", slug, *options, save(tmp_path, name, content))

    return add
