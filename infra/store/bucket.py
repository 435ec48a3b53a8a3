"""The store in a Google Cloud Storage bucket. It needs rights to its objects only."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

import google.auth
from google.api_core.exceptions import GoogleAPIError, NotFound, PreconditionFailed, RetryError
from google.auth.credentials import AnonymousCredentials
from google.auth.exceptions import DefaultCredentialsError, GoogleAuthError
from google.cloud.storage import Blob, Bucket, Client
from google.cloud.storage.exceptions import DataCorruption, InvalidResponse
from google.cloud.storage.retry import DEFAULT_RETRY

from infra.errors import UserError

EMULATOR = "STORAGE_EMULATOR_HOST"
# Or the client would ask about the bucket itself, for its traces, which the roles may not do.
NO_BUCKET_LOOKUP = "DISABLE_GCS_PYTHON_CLIENT_OTEL_BUCKET_METADATA"
LOCATION = re.compile(r"gs://([a-z0-9][a-z0-9._-]*[a-z0-9])((?:/[^/\r\n]+)*)/*")
RETRY_SECONDS = 5.0  # for a hiccup. It is for the caller to wait out an outage, and to say so.
TIMEOUT_SECONDS = 5, 30  # to connect, and between bytes
SLOWEST_BYTES_PER_SECOND = 32_000  # at which an upload still succeeds


class BucketStore:
    """A `Store` under a prefix of a bucket."""

    poll_seconds = 5.0  # requests cost money, and one name takes one write a second

    def __init__(self, location: str) -> None:
        if not (parts := LOCATION.fullmatch(location)):
            raise UserError(f"{location} is not gs://BUCKET/PREFIX, with the bucket in lower case.")
        self.location = location
        self._bucket_name, self._prefix = parts[1], f"{parts[2]}/".lstrip("/")
        retry = DEFAULT_RETRY.with_timeout(RETRY_SECONDS).with_delay(initial=0.2, maximum=2)
        self._request_options = {"retry": retry, "timeout": TIMEOUT_SECONDS}

    def read(self, name: str) -> bytes | None:
        with self._reaching(name), suppress(NotFound):
            return self._blob(name).download_as_bytes(**self._request_options)
        return None

    def exists(self, name: str) -> bool:
        with self._reaching(name):
            return self._blob(name).exists(**self._request_options)

    def names(self, folder: str, start: str = "") -> list[str]:
        with self._reaching(folder), self._bucket_needed():
            blobs = self._bucket.list_blobs(
                prefix=f"{self._prefix}{folder}/",
                start_offset=self._prefix + start if start else None,
                fields="items(name),nextPageToken",
                **self._request_options,
            )
            # The console makes a folder as an empty object whose name ends in a slash.
            return [b.name.removeprefix(self._prefix) for b in blobs if not b.name.endswith("/")]

    def size(self) -> int:
        with self._reaching(""), self._bucket_needed():
            blobs = self._bucket.list_blobs(
                prefix=self._prefix,
                fields="items(name,size),nextPageToken",
                **self._request_options,
            )
            return sum(blob.size for blob in blobs)

    def create(self, name: str, data: bytes) -> bool:
        try:
            self._upload(name, data, if_generation_match=0)
        except FileExistsError:
            return self.read(name) == data  # a retry may have met its own earlier success
        return True

    def replace(self, name: str, data: bytes) -> None:
        self._upload(name, data, if_generation_match=None)

    def delete(self, name: str) -> None:
        with self._reaching(name), suppress(NotFound):
            self._blob(name).delete(**self._request_options)

    def _upload(self, name: str, data: bytes, if_generation_match: int | None) -> None:
        """`requests` sends a whole body under the timeout for connecting, so that must grow."""
        timeout = tuple(each + len(data) / SLOWEST_BYTES_PER_SECOND for each in TIMEOUT_SECONDS)
        options = self._request_options | {"timeout": timeout}
        with self._reaching(name), self._bucket_needed():
            self._blob(name).upload_from_string(
                data, "application/octet-stream", if_generation_match=if_generation_match, **options
            )

    def _blob(self, name: str) -> Blob:
        return self._bucket.blob(self._prefix + name)  # anew: a used one sticks to its generation

    @cached_property
    def _bucket(self) -> Bucket:
        """Find credentials at first use, as a Pod may have none in its first seconds."""
        os.environ.setdefault(NO_BUCKET_LOOKUP, "true")
        if os.environ.get(EMULATOR):
            credentials: google.auth.credentials.Credentials = AnonymousCredentials()  # type: ignore[no-untyped-call]
        else:
            credentials, _ = google.auth.default(scopes=Client.SCOPE)
        return Client(project=None, credentials=credentials).bucket(self._bucket_name)

    @contextmanager
    def _bucket_needed(self) -> Iterator[None]:
        try:
            yield
        except NotFound:
            raise UserError(f"There is no bucket gs://{self._bucket_name}. Create it.") from None

    @contextmanager
    def _reaching(self, name: str) -> Iterator[None]:
        """Fail as a file would."""
        where = f"gs://{self._bucket_name}/{self._prefix}{name}"
        try:
            yield
        except PreconditionFailed:
            raise FileExistsError(where) from None
        except DefaultCredentialsError:
            remedy = "Run `gcloud auth application-default login`, or set up Workload Identity"
            raise OSError(None, f"There are no Google credentials. {remedy}", where) from None
        except (GoogleAPIError, GoogleAuthError, DataCorruption, InvalidResponse, OSError) as error:
            cause = error.cause if isinstance(error, RetryError) else error
            raise OSError(None, str(cause), where) from None
