"""Brings each catalogue up to date with the code: python -m companion.locale"""

from babel.messages import pofile

from companion.locale import messages
from companion.words import CATALOGUES

template = messages()
for path in sorted(CATALOGUES.glob("*.po")):
    with path.open("rb") as old:
        catalogue = pofile.read_po(old)
    catalogue.update(template, no_fuzzy_matching=True, update_creation_date=False)
    with path.open("wb") as new:
        pofile.write_po(new, catalogue, width=0, ignore_obsolete=True, include_lineno=False, sort_by_file=True)
    missing = sum(not (all(m.string) if isinstance(m.string, tuple | list) else m.string) for m in catalogue if m.id)
    print(f"{path.name}: {missing} to translate")
