from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Ending(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ENDING_UNSPECIFIED: _ClassVar[Ending]
    ENDING_RULES: _ClassVar[Ending]
    ENDING_RESIGNATION: _ClassVar[Ending]
ENDING_UNSPECIFIED: Ending
ENDING_RULES: Ending
ENDING_RESIGNATION: Ending

class GetRecipeRequest(_message.Message):
    __slots__ = ("protocol",)
    PROTOCOL_FIELD_NUMBER: _ClassVar[int]
    protocol: int
    def __init__(self, protocol: _Optional[int] = ...) -> None: ...

class GetRecipeResponse(_message.Message):
    __slots__ = ("revision", "champion", "steps")
    REVISION_FIELD_NUMBER: _ClassVar[int]
    CHAMPION_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    revision: bytes
    champion: int
    steps: int
    def __init__(self, revision: _Optional[bytes] = ..., champion: _Optional[int] = ..., steps: _Optional[int] = ...) -> None: ...

class GetChampionRequest(_message.Message):
    __slots__ = ("protocol", "run_id")
    PROTOCOL_FIELD_NUMBER: _ClassVar[int]
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    protocol: int
    run_id: str
    def __init__(self, protocol: _Optional[int] = ..., run_id: _Optional[str] = ...) -> None: ...

class GetChampionResponse(_message.Message):
    __slots__ = ("champion", "network", "chunk")
    CHAMPION_FIELD_NUMBER: _ClassVar[int]
    NETWORK_FIELD_NUMBER: _ClassVar[int]
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    champion: int
    network: int
    chunk: bytes
    def __init__(self, champion: _Optional[int] = ..., network: _Optional[int] = ..., chunk: _Optional[bytes] = ...) -> None: ...

class ExchangeRequest(_message.Message):
    __slots__ = ("greeting", "game")
    GREETING_FIELD_NUMBER: _ClassVar[int]
    GAME_FIELD_NUMBER: _ClassVar[int]
    greeting: Greeting
    game: GameRecord
    def __init__(self, greeting: _Optional[_Union[Greeting, _Mapping]] = ..., game: _Optional[_Union[GameRecord, _Mapping]] = ...) -> None: ...

class Greeting(_message.Message):
    __slots__ = ("protocol", "run_id", "actor", "host")
    PROTOCOL_FIELD_NUMBER: _ClassVar[int]
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    ACTOR_FIELD_NUMBER: _ClassVar[int]
    HOST_FIELD_NUMBER: _ClassVar[int]
    protocol: int
    run_id: str
    actor: int
    host: str
    def __init__(self, protocol: _Optional[int] = ..., run_id: _Optional[str] = ..., actor: _Optional[int] = ..., host: _Optional[str] = ...) -> None: ...

class ExchangeResponse(_message.Message):
    __slots__ = ("acknowledged", "refusals", "credit", "champion", "revision", "resign_below", "ending")
    ACKNOWLEDGED_FIELD_NUMBER: _ClassVar[int]
    REFUSALS_FIELD_NUMBER: _ClassVar[int]
    CREDIT_FIELD_NUMBER: _ClassVar[int]
    CHAMPION_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    RESIGN_BELOW_FIELD_NUMBER: _ClassVar[int]
    ENDING_FIELD_NUMBER: _ClassVar[int]
    acknowledged: int
    refusals: _containers.RepeatedCompositeFieldContainer[Refusal]
    credit: int
    champion: int
    revision: int
    resign_below: float
    ending: str
    def __init__(self, acknowledged: _Optional[int] = ..., refusals: _Optional[_Iterable[_Union[Refusal, _Mapping]]] = ..., credit: _Optional[int] = ..., champion: _Optional[int] = ..., revision: _Optional[int] = ..., resign_below: _Optional[float] = ..., ending: _Optional[str] = ...) -> None: ...

class Refusal(_message.Message):
    __slots__ = ("sequence", "reason")
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    sequence: int
    reason: str
    def __init__(self, sequence: _Optional[int] = ..., reason: _Optional[str] = ...) -> None: ...

class GameRecord(_message.Message):
    __slots__ = ("actor", "sequence", "rules", "setup", "ending", "outcome", "score", "may_resign", "actions", "networks", "simulations", "root_values", "policy_sizes", "policy_actions", "policy_shares", "win_values")
    ACTOR_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    RULES_FIELD_NUMBER: _ClassVar[int]
    SETUP_FIELD_NUMBER: _ClassVar[int]
    ENDING_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    MAY_RESIGN_FIELD_NUMBER: _ClassVar[int]
    ACTIONS_FIELD_NUMBER: _ClassVar[int]
    NETWORKS_FIELD_NUMBER: _ClassVar[int]
    SIMULATIONS_FIELD_NUMBER: _ClassVar[int]
    ROOT_VALUES_FIELD_NUMBER: _ClassVar[int]
    POLICY_SIZES_FIELD_NUMBER: _ClassVar[int]
    POLICY_ACTIONS_FIELD_NUMBER: _ClassVar[int]
    POLICY_SHARES_FIELD_NUMBER: _ClassVar[int]
    WIN_VALUES_FIELD_NUMBER: _ClassVar[int]
    actor: int
    sequence: int
    rules: str
    setup: str
    ending: Ending
    outcome: int
    score: float
    may_resign: bool
    actions: bytes
    networks: bytes
    simulations: bytes
    root_values: bytes
    policy_sizes: bytes
    policy_actions: bytes
    policy_shares: bytes
    win_values: bytes
    def __init__(self, actor: _Optional[int] = ..., sequence: _Optional[int] = ..., rules: _Optional[str] = ..., setup: _Optional[str] = ..., ending: _Optional[_Union[Ending, str]] = ..., outcome: _Optional[int] = ..., score: _Optional[float] = ..., may_resign: _Optional[bool] = ..., actions: _Optional[bytes] = ..., networks: _Optional[bytes] = ..., simulations: _Optional[bytes] = ..., root_values: _Optional[bytes] = ..., policy_sizes: _Optional[bytes] = ..., policy_actions: _Optional[bytes] = ..., policy_shares: _Optional[bytes] = ..., win_values: _Optional[bytes] = ...) -> None: ...

class Shard(_message.Message):
    __slots__ = ("games",)
    GAMES_FIELD_NUMBER: _ClassVar[int]
    games: _containers.RepeatedCompositeFieldContainer[GameRecord]
    def __init__(self, games: _Optional[_Iterable[_Union[GameRecord, _Mapping]]] = ...) -> None: ...
