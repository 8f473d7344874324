from tests.docs.reference import GENERATORS, current

for page in GENERATORS:
    page.write_text(current(page))
