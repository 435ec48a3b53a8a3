"""Coverage-guided fuzzing of one reader. It needs `pip install atheris`.

    python -m benchmarks.checks.fuzz sgf|pgn|gtp|uci SECONDS

An input that raises, or takes over ten seconds, is saved in the folder that is printed first.
"""

import sys
import tempfile
from pathlib import Path

import atheris

INSTRUMENTED = ["board", "kosumi", "infra", "sgfmill"]


def main(reader: str, seconds: str) -> None:
    with atheris.instrument_imports(include=INSTRUMENTED):
        from benchmarks.harness.readers import READERS, SAMPLES

    print(corpus := Path(tempfile.mkdtemp(prefix=f"kosumi-fuzz-{reader}-")), flush=True)
    for number, sample in enumerate(SAMPLES[reader]):
        (corpus / str(number)).write_text(sample, "utf-8")
    limits = f"-max_total_time={seconds}", "-timeout=10", "-max_len=4096", "-print_final_stats=1"
    atheris.Setup(
        [sys.argv[0], str(corpus), f"-artifact_prefix={corpus}/", *limits], READERS[reader]
    )
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
