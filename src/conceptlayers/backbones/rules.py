"""How a model's texts and states are read. The rules are saved with it, so that a change to these
defaults leaves the models that users have shipped as they are.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rules:
    # Whether scores are read from the tokens that the model's own library gives a document. If
    # not, a text gets the first of the model's prompts, and no chat template.
    follows_library: bool = True
    # A state that is so many times as long as a typical one at its depth is an attention sink.
    sink_length: float = 8
    # The typical lengths are measured on these two texts.
    trial: str = "The home side won the match in extra time."
    short_trial: str = "Two more words"
    spare_tokens: int = 8  # at the end of each part of a long text, which allow for a cut word
    # A tokenizer splits a foreign script or gibberish into subwords of at most so many letters.
    shred_letters: int = 2
    # A word of so few tokens is still read: "wifi" and "tofu" have subwords that are as short.
    short_word_tokens: int = 2
    wide_letters: int = 3  # for a character that is a syllable or a word, as in Chinese
    reading_prompt: str = ""  # with which concepts are read, in place of the documents' prompt

    @classmethod
    def unsaved(cls, generates: bool) -> "Rules":
        """Those by which formats 1 and 2 were read, which saved none."""
        trials = ("The home side won the match in extra time.", "Two more words")
        return cls(False, 3 if generates else 8, *trials, 8, 2, 2, 3)
