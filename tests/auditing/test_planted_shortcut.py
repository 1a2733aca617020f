"""An audit finds a shortcut that was planted in a head's training rows, on real reviews."""

import pandas as pd
import pytest
from samples import MINILM
from sklearn.linear_model import LogisticRegression

from conceptlayers import attach

# The training rows' commonest nouns for a concrete topic other than the four rated aspects.
# A rarer topic is in too few of the audited texts for an interval. The counterfactuals study
# reports a list of rarer ones beside these.
TOPICS = ["menu", "wine", "dinner", "table", "price", "lunch"]


@pytest.mark.slow
def test_an_audit_ranks_most_planted_topics_in_its_top_three(real_data):
    reviews = pd.read_parquet(real_data / "cebab/train_exclusive.parquet")
    polar = reviews.review_majority.isin(["1", "2", "4", "5"])
    train = reviews[polar]
    unseen = reviews.description[~polar]
    model = attach(MINILM, train.description)
    embeddings = model.encode(train.description.tolist())

    def top_three(labels):
        head = LogisticRegression(C=10).fit(embeddings, labels)
        top = model.audit(unseen, head=head).table.head(3)
        print(top[["towards", "effect", "effect_low", "tested"]])
        return " ".join(top.index[top.towards.eq(True)]).lower()

    positive = train.review_majority.isin(["4", "5"])
    # The rows are picked by a keyword, so the plant owes nothing to the model's concepts.
    planted = {topic: train.description.str.contains(topic, case=False) for topic in TOPICS}
    found = [topic for topic in TOPICS if topic in top_three(positive | planted[topic])]
    print("Found:", found)
    assert len(found) >= len(TOPICS) / 2
    unplanted = top_three(positive)
    assert not [topic for topic in TOPICS if topic in unplanted]
