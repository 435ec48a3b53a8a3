"""The classes of other packages that `kosumi` exports as they are."""

from infra.errors import UserError as UserError
from learner.window.examples import Batch as Batch
from nets.network import Matrix as Matrix
from nets.network import Network as Network
from nets.prediction import Prediction as Prediction
from search.batched.rule import Decision as Decision
