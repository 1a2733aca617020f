"""An audit finds a shortcut that was planted in a head's training rows, on real reviews."""

import pandas as pd
import pytest
from samples import MINILM
from sklearn.linear_model import LogisticRegression

from conceptlayers import attach

TOPIC = "wine"


@pytest.mark.slow
def test_an_audit_ranks_a_planted_topic_in_its_top_three(real_data):
    reviews = pd.read_parquet(real_data / "cebab/train_exclusive.parquet")
    polar = reviews.review_majority.isin(["1", "2", "4", "5"])
    train = reviews[polar]
    unseen = reviews.description[~polar].head(500)
    model = attach(MINILM, train.description)
    embeddings = model.encode(train.description.tolist())

    def topic_in_top_three(labels):
        head = LogisticRegression(C=10).fit(embeddings, labels)
        top = model.audit(unseen, head=head).table.head(3)
        print(top.drop(columns="examples"))
        return top[top.index.str.contains(TOPIC, case=False)]

    positive = train.review_majority.isin(["4", "5"])
    # The rows are picked by a keyword, so the plant owes nothing to the model's concepts.
    planted = positive | train.description.str.contains(TOPIC, case=False)
    assert topic_in_top_three(planted).towards.unique().tolist() == [True]
    assert topic_in_top_three(positive).empty
