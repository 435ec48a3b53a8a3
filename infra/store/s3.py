"""The store in an S3 bucket, at AWS or on any server that has create-only writes.

The usual AWS_ variables give the credentials, the region and the endpoint.
"""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

import obstore.store
from obstore.exceptions import AlreadyExistsError, BaseError, NotSupportedError

from infra.errors import UserError

LOCATION = re.compile(r"s3://([a-z0-9][a-z0-9.-]*[a-z0-9])((?:/(?!\.\.?(?:/|$))[^/\x00-\x1f]+)*)/*")
ENDPOINT_VARIABLES = "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"
RETRY_SECONDS = 5  # for a hiccup. It is for the caller to wait out an outage, and to say so.
HANG_UP_RETRIES = 2
SILENCE_SECONDS = 30  # after which a request has failed
SLOWEST_SECONDS_PER_MEBIBYTE = 32  # at which an upload still succeeds


class S3Store:
    """A `Store` under a prefix of a bucket."""

    poll_seconds = 5.0  # requests may cost money

    def __init__(self, location: str) -> None:
        if not (parts := LOCATION.fullmatch(location)):
            raise UserError(f"{location} is not s3://BUCKET/PREFIX, with the bucket in lower case.")
        self.location = location
        self._bucket, self._prefix = parts[1], parts[2].lstrip("/")
        self._endpoint = next(filter(None, map(os.environ.get, ENDPOINT_VARIABLES)), None)
        if self._endpoint and not re.fullmatch(r"https?://[^\s/]+\S*", self._endpoint):
            raise UserError("AWS_ENDPOINT_URL must be a URL, such as https://s3.example.org:9000.")
        self._clients: dict[int, obstore.store.S3Store] = {}
        self._is_checked = False

    def read(self, name: str) -> bytes | None:
        with suppress(FileNotFoundError), self._reaching(name):
            return bytes(self._client().get(name).bytes())
        return None

    def exists(self, name: str) -> bool:
        with suppress(FileNotFoundError), self._reaching(name):
            return bool(self._client().head(name))
        return False

    def names(self, folder: str, start: str = "") -> list[str]:
        with self._reaching(folder):
            # S3 lists what comes after the offset, so begin a little early.
            found = self._client().list(folder, offset=start[:-1] or None).collect()
        names = (each["path"] for each in found)
        return sorted(name for name in names if name.startswith(f"{folder}/") and name >= start)

    def size(self) -> int:
        with self._reaching(""):
            return sum(each["size"] for page in self._client().list() for each in page)

    def create(self, name: str, data: bytes) -> bool:
        self._check_the_server()
        if self._put_if_absent(name, data):
            return True
        if (stored := self.read(name)) is None:  # S3 answers 409 while two writes race
            raise OSError(None, "another write of it is under way", f"{self.location}/{name}")
        return stored == data  # a retry may have met its own earlier success

    def replace(self, name: str, data: bytes) -> None:
        with self._reaching(name):
            self._client(len(data)).put(name, data, use_multipart=False)

    def delete(self, name: str) -> None:
        with suppress(FileNotFoundError), self._reaching(name):
            self._client().delete(name)

    def _put_if_absent(self, name: str, data: bytes, retries: int = HANG_UP_RETRIES) -> bool:
        """A server may hang up as it refuses a write, and so break that request or the next."""
        try:
            with self._reaching(name):
                self._client(len(data)).put(name, data, mode="create")
        except FileExistsError:
            return False
        except OSError:
            if self.exists(name):
                return False
            if not retries:
                raise
            return self._put_if_absent(name, data, retries - 1)
        return True

    def _check_the_server(self) -> None:
        """Some servers ignore the condition and overwrite. A process that only reads never asks."""
        if self._is_checked:
            return
        name = f"probes/{uuid.uuid4().hex}"
        self._put_if_absent(name, b"first")
        has_overwritten = self._put_if_absent(name, b"second") or self.read(name) != b"first"
        self.delete(name)
        if has_overwritten:
            raise self._unfit()
        self._is_checked = True

    def _unfit(self) -> UserError:
        return UserError(
            f"The server of {self.location} does not honour create-only writes (If-None-Match), "
            "so one role could overwrite another's work. Upgrade it, or keep the run elsewhere."
        )

    def _client(self, upload_bytes: int = 0) -> obstore.store.S3Store:
        """The server is silent all through an upload, so a larger one needs a longer timeout."""
        mebibytes = 1 << (upload_bytes >> 20).bit_length() if upload_bytes else 0  # rounded up
        if mebibytes not in self._clients:
            seconds = SILENCE_SECONDS + mebibytes * SLOWEST_SECONDS_PER_MEBIBYTE
            self._clients[mebibytes] = obstore.store.S3Store(
                self._bucket,
                prefix=self._prefix or None,
                disable_bulk_delete=True,  # which not every server has
                client_options={
                    "allow_http": (self._endpoint or "").startswith("http://"),
                    "read_timeout": timedelta(seconds=seconds),
                    "timeout": timedelta(days=1),
                },
                retry_config={"retry_timeout": timedelta(seconds=RETRY_SECONDS)},
            )
        return self._clients[mebibytes]

    @contextmanager
    def _reaching(self, name: str) -> Iterator[None]:
        """Fail as a file would."""
        where = f"{self.location.rstrip('/')}/{name}"
        try:
            yield
        except AlreadyExistsError:
            raise FileExistsError(where) from None
        except (BaseError, OSError) as error:
            text = str(error).partition("\n\nDebug source")[0]
            if "<Code>NoSuchBucket</Code>" in text:
                raise UserError(f"There is no bucket s3://{self._bucket}. Create it.") from None
            if isinstance(error, FileNotFoundError):
                raise
            if isinstance(error, NotSupportedError) or "501 Not Implemented" in text:
                raise self._unfit() from None
            raise OSError(None, _cause(text), where) from None


def _cause(text: str) -> str:
    """Prefer the server's own words to the client's account of its request."""
    if said := re.search("<Message>(.+)</Message>", text):
        return said[1].rstrip(".")
    cause = text.splitlines()[0].removeprefix("Generic S3 error: ")
    if not os.environ.get("AWS_ACCESS_KEY_ID"):
        return f"{cause}. Unless this machine has a role, set AWS_ACCESS_KEY_ID and its secret"
    return cause
