"""The list of studies. No other code outside a study's folder names one."""

from typing import Annotated, Any, Literal

from pydantic import Field, create_model

from conceptlayers.studies.counterfactuals.study import COUNTERFACTUALS
from conceptlayers.studies.fill_mask.study import FILL_MASK
from conceptlayers.studies.layers.study import LAYERS
from conceptlayers.studies.meaning.study import MEANING
from conceptlayers.studies.reading.study import READING
from conceptlayers.studies.shared.config import Config
from conceptlayers.studies.shared.study import Study
from conceptlayers.studies.steering.study import STEERING

# In the order of the report.
STUDIES: list[Study[Any]] = [LAYERS, MEANING, FILL_MASK, READING, COUNTERFACTUALS, STEERING]

QUOTING = [pattern for study in STUDIES for pattern in study.quoting]
FORMS = [pattern for study in STUDIES for pattern in study.forms]


def _combined_config() -> type[Config]:
    """Make the class that has the shared keys and every study's own."""
    own_configs = tuple(study.config for study in STUDIES if study.config is not Config)
    name: Any = Literal[tuple(study.name for study in STUDIES)]
    names = Annotated[list[name], Field(min_length=1)]
    return create_model("RunConfig", __base__=own_configs, __module__=__name__, studies=names)


RunConfig = _combined_config()
