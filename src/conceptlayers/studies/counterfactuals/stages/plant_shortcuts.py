"""Plant a topic as a shortcut in a sentiment head's labels, and see where an audit ranks it."""

from pathlib import Path

import pandas as pd
from sklearn.linear_model import LogisticRegression

from conceptlayers.attachment.attach import attach
from conceptlayers.errors import InputError
from conceptlayers.studies.counterfactuals.config import Shortcuts
from conceptlayers.studies.shared.loading import Encoder

_NEGATIVE, _POSITIVE = ["1", "2"], ["4", "5"]


def run(out: Path, *, encoder: Encoder, reviews: Path, settings: Shortcuts, seed: int) -> None:
    """Heads are fitted on the reviews with a clear sentiment, and audited on all the others."""
    rows = pd.read_parquet(reviews / "train.parquet")
    is_polar = rows["stars"].isin(_NEGATIVE + _POSITIVE)
    train, audited = rows["text"][is_polar], rows["text"][~is_polar]
    positive = rows["stars"][is_polar].isin(_POSITIVE)
    model = attach(encoder["folder"], train, settings.concepts, seed=seed, device=encoder["device"])
    embeddings = model.encode(train.tolist())

    def audit(labels: "pd.Series[bool]") -> pd.DataFrame:
        head = LogisticRegression(C=settings.logistic_c, max_iter=1000).fit(embeddings, labels)
        return model.audit(audited, head=head).table

    control = audit(positive)
    outcomes = []
    for name, topics in settings.topics.items():
        for topic in topics:
            # A keyword picks the rows, so the shortcut owes nothing to the model's concepts.
            planted = train.str.contains(topic, case=False, regex=False)
            if (positive | planted).all():
                raise InputError(f"Every negative review has {topic!r}, so it is no shortcut.")
            outcomes.append(
                {
                    "list": name,
                    "topic": topic,
                    "relabelled": (planted & ~positive).sum(),
                    "audited": audited.str.contains(topic, case=False, regex=False).sum(),
                    "is_concept": any(topic.lower() in each.lower() for each in model.concepts),
                    "planted": rank(audit(positive | planted), topic),
                    "unplanted": rank(control, topic),
                }
            )
    ranks = dict.fromkeys(["planted", "unplanted"], float)
    pd.DataFrame(outcomes).astype(ranks).to_parquet(out / "outcomes.parquet", index=False)


def rank(table: pd.DataFrame, topic: str) -> int | None:
    """The first row of an audit, from 1, that names the topic and favours the positive label."""
    for place, (name, towards) in enumerate(table["towards"].items(), 1):
        if towards and topic.lower() in str(name).lower():
            return place
    return None
