import pytest

from conceptlayers.errors import InputError
from conceptlayers.ontology.wordnet import DEBIAN_FOLDER, wordnet_concepts

HYPONYM = "~ 00000000 n 0000"
# Lemmas, pointers and tag count. A lemma's senses are in this order, the most frequent first.
SYNSETS = [
    (["oak"], [], 9),
    (["zoo", "menagerie"], [HYPONYM], 9),
    (["body_of_water"], [HYPONYM], 2),
    (["Buddhism"], [HYPONYM], 9),
    (["oak"], [HYPONYM], 9),
    (["rarity"], [HYPONYM], 1),
    (["Paris"], [HYPONYM, "@i 00000000 n 0000"], 9),
    (["vitamin_B12"], [HYPONYM], 9),
    (["ethnic_slur"], [], 9),
    (["rudeword"], [HYPONYM, ";u 00000008 n 0000"], 9),
    (["idiot"], [HYPONYM], 9),
]


@pytest.fixture
def folder(tmp_path):
    licence = "  1 This software and database is being provided to you\n"
    data, index, counts, senses = [licence], [licence], [], {}
    for offset, (lemmas, pointers, count) in enumerate(SYNSETS):
        words = " ".join(f"{lemma} 0" for lemma in lemmas)
        links = " ".join([f"{len(pointers):03}", *pointers])
        data.append(f"{offset:08} 03 n {len(lemmas):02x} {words} {links} | a gloss ~ \n")
        for lemma in map(str.lower, lemmas):
            senses.setdefault(lemma, []).append(f"{offset:08}")
            counts.append(f"{lemma}%1:03:00:: {len(senses[lemma])} {count}\n")
    counts.append("rarity%2:30:00:: 1 9\n")  # A verb's count is not the noun's.
    for lemma, offsets in senses.items():
        index.append(f"{lemma} n {len(offsets)} 1 ~ {len(offsets)} 1 {' '.join(offsets)}  \n")
    for name, lines in {"data.noun": data, "index.noun": index, "cntlist.rev": counts}.items():
        (tmp_path / name).write_text("".join(lines))
    return tmp_path


def test_keeps_only_common_broad_and_inoffensive_names(folder):
    assert wordnet_concepts(folder) == ["body of water", "Buddhism", "zoo"]


def test_wordnets_own_variable_names_the_folder(folder, monkeypatch):
    monkeypatch.setenv("WNSEARCHDIR", str(folder))
    assert wordnet_concepts() == wordnet_concepts(folder)


def test_says_how_to_get_wordnet(tmp_path):
    with pytest.raises(InputError, match=r"wordnet-base.*WNSEARCHDIR"):
        wordnet_concepts(tmp_path)


@pytest.mark.parametrize("name", ["data.noun", "index.noun", "cntlist.rev"])
@pytest.mark.parametrize("content", ["", "00000000 03\n"])
def test_a_damaged_file(folder, name, content):
    (folder / name).write_text(content)
    with pytest.raises(InputError, match="install them anew"):
        wordnet_concepts(folder)


@pytest.mark.skipif(not DEBIAN_FOLDER.is_dir(), reason="Debian's wordnet-base is not installed")
def test_the_real_wordnet():
    names = wordnet_concepts(DEBIAN_FOLDER)
    folded = [name.casefold() for name in names]
    assert 2000 <= len(names) <= 4000
    assert folded == sorted(set(folded))
    assert {"food", "music", "sport", "war", "economy", "work of art"} <= set(names)
    assert not {"paris", "shit", "bastard", "idiot"} & set(folded)
    assert not any(character.isdigit() or character == "_" for character in "".join(names))
