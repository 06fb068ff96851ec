"""Lists, describes and reads a share's files, over connections that threads take turns with."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any
from uuid import uuid4

import stamina
from smbclient import SMBDirEntryInformation, scandir
from smbclient._io import SMBFileTransaction, SMBRawIO  # Its own example for security descriptors uses these.
from smbclient._pool import get_smb_tree
from smbprotocol.connection import Connection
from smbprotocol.exceptions import NtStatus, SMBAuthenticationError, SMBException, SMBOSError, SMBResponseException
from smbprotocol.open import CreateOptions, InfoType, SMB2QueryInfoRequest, SMB2QueryInfoResponse
from smbprotocol.open import FilePipePrinterAccessMask as Rights

from connectors import Interrupted, SourceError
from connectors.http import TIMEOUT
from connectors.smb.settings import SmbSettings

CHUNK_SIZE = 1024 * 1024
OWNER_GROUP_AND_DACL, MAX_DESCRIPTOR_SIZE = 0x7, 65_535
STATUS_NAMES = {status: name for name, status in vars(NtStatus).items() if name.startswith("STATUS_")}
MISSING = {
    *(NtStatus.STATUS_OBJECT_NAME_NOT_FOUND, NtStatus.STATUS_OBJECT_PATH_NOT_FOUND, NtStatus.STATUS_NO_SUCH_FILE),
    *(NtStatus.STATUS_DELETE_PENDING, NtStatus.STATUS_NOT_A_DIRECTORY, NtStatus.STATUS_FILE_IS_A_DIRECTORY),
}
# These concern the session and not a file: it is deleted or expired, its share has gone, or the server is overloaded.
SESSION_LOST = {0xC0000203, 0xC000035C, 0xC00000C9, 0xC000009A, 0xC00000D0}
REMEDIES = {
    0xC000006D: "Check `username` and `password`",
    0xC0000071: "The account's password has expired",
    0xC0000072: "The account is disabled",
    0xC0000234: "The account is locked out",
    0xC000009A: "The server is overloaded, or allows too few connections to this share: docferry makes up to 17",
}
# Servers and firewalls drop connections that lie idle, which shows only at their next use.
_once_more = stamina.retry(on=Interrupted, attempts=2, timeout=None)


class Refused(Exception):
    """Raised when the server works, but refuses one file or folder."""

    def __init__(self, status: int) -> None:
        super().__init__(STATUS_NAMES.get(status, f"status {status:#010x}"))
        self.is_missing = status in MISSING
        self.is_denied = status == NtStatus.STATUS_ACCESS_DENIED
        self.is_in_use = status == NtStatus.STATUS_SHARING_VIOLATION


class _Connections(dict[str, Any]):
    """A `connection_cache` for smbclient, which would otherwise wait 20 minutes for an answer, and follow links."""

    def __setitem__(self, address: str, connection: Any) -> None:
        connection.receive = partial(connection.receive, timeout=TIMEOUT, resolve_symlinks=False)
        super().__setitem__(address, connection)

    def get(self, address: str, _default: Any = None, /) -> Any:
        # smbclient would give all connections one client GUID. Samba then moves them into one process, and some hang.
        if address not in self or not self[address].transport.connected:
            server, _, port = address.rpartition(":")
            (connection := Connection(uuid4(), server, int(port))).connect(timeout=TIMEOUT)
            self[address] = connection
        return self[address]

    def close(self) -> None:
        while self:
            with suppress(OSError):
                self.popitem()[1].disconnect(close=False)  # The server ends the sessions by itself.


class Client:
    """Paths start at the share's top, and have forward slashes."""

    def __init__(self, settings: SmbSettings) -> None:
        self._settings = settings
        self._idle: list[_Connections] = []  # Threads that share a connection run out of the server's credits.
        self.name = f"\\\\{settings.server}\\{settings.share}"

    def entries(self, folder: str, pattern: str = "*") -> Generator[SMBDirEntryInformation, None, None]:
        with self._session() as options, scandir(self._unc(folder), pattern, **options) as entries:
            yield from (entry.smb_info for entry in entries)

    @_once_more
    def try_listing(self, folder: str) -> None:
        with closing(self.entries(folder)) as entries:
            next(entries, None)

    @_once_more
    def descriptor(self, path: str) -> bytes:
        """Return a file's or folder's security descriptor, without recalling it from an archive."""
        with self._session() as options:
            return _descriptor(self._file(path, Rights.READ_CONTROL, options))

    def read(self, path: str, *, with_descriptor: bool) -> Generator[tuple[bytes, bytes], None, None]:
        """Yield each chunk of a file, with the descriptor that the open file had just after it was read."""
        rights = Rights.FILE_READ_DATA | Rights.FILE_READ_ATTRIBUTES | (Rights.READ_CONTROL if with_descriptor else 0)
        with self._session() as options, self._file(path, rights, options) as file:
            while chunk := file.read(CHUNK_SIZE):
                yield chunk, _descriptor(file) if with_descriptor else b""

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    def _file(self, path: str, rights: int, options: dict[str, Any]) -> Any:
        # Without all three of `share_access`, nobody could save or delete the file while we have it open.
        return SMBRawIO(
            self._unc(path), "rb", "rwd", rights, create_options=CreateOptions.FILE_OPEN_NO_RECALL, **options
        )

    def _unc(self, path: str) -> str:
        return "\\".join([self.name, *filter(None, path.split("/"))])

    @contextmanager
    def _session(self) -> Iterator[dict[str, Any]]:
        """Lend a connection to this thread, as options for smbclient, and translate that library's errors."""
        settings, connections = self._settings, _Connections()
        with suppress(IndexError):
            connections = self._idle.pop()
        login = {"username": settings.username, "password": settings.password.get_secret_value()}
        options = login | {"port": settings.port, "connection_timeout": TIMEOUT, "connection_cache": connections}
        try:
            self._connect(options)
            yield options
        except (SMBException, OSError, ValueError) as error:  # A refused connection is a ValueError.
            if not isinstance(translated := self._translate(error), Refused):
                connections.close()
                self.close()
            raise translated from error
        finally:
            self._idle.append(connections)

    def _connect(self, options: dict[str, Any]) -> None:
        """This comes first, so that no file is blamed for a refused sign-in or share."""
        try:
            get_smb_tree(self.name, **options)
        except SMBResponseException as error:
            remedy = REMEDIES.get(error.status, "Check `share`, and that the account may enter it")
            raise SourceError(f"Cannot open {self.name} ({Refused(error.status)}). {remedy}.") from error
        except SMBException as error:
            if isinstance(error, SMBAuthenticationError) or "guest" in str(error):
                raise SourceError(f"Cannot sign in to {self.name}. Check `username` and `password`.") from error
            raise

    def _translate(self, error: Exception) -> Exception:
        status = error.ntstatus if isinstance(error, SMBOSError) else getattr(error, "status", 0)
        if isinstance(error, SMBOSError | SMBResponseException) and status not in SESSION_LOST:
            return Refused(status)
        cause = getattr(error.__cause__, "strerror", None) or error
        return Interrupted(f"Cannot reach {self.name} ({cause}). Check `server`, `port` and the network.")


def _descriptor(file: Any) -> bytes:
    """If the file is not open, this opens and closes it within the same round trip."""

    def receive(request: Any) -> bytes:
        response = SMB2QueryInfoResponse()
        response.unpack(file.fd.connection.receive(request)["data"].get_value())
        return bytes(response["buffer"].get_value())

    query = SMB2QueryInfoRequest()
    query["info_type"], query["additional_information"] = InfoType.SMB2_0_INFO_SECURITY, OWNER_GROUP_AND_DACL
    query["file_id"], query["output_buffer_length"] = file.fd.file_id, MAX_DESCRIPTOR_SIZE
    with SMBFileTransaction(file) as transaction:
        transaction += (query, receive)
    return bytes(transaction.results[0])
