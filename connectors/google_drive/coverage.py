"""Describes which parts of Drive a source covers, and as which user it reads each."""

from pydantic import BaseModel, Field

from connectors.google_drive.api.client import Json

MEMBERS_ONLY, INSIDERS_ONLY = RESTRICTIONS = "driveMembersOnly", "domainUsersOnly"


class SharedDrive(BaseModel, frozen=True):
    """A shared drive that at least one viewer has joined."""

    name: str
    member: str
    """The viewer as whom it is read."""
    members_only: bool = False
    """Whether it is closed to non-members. Its files' own permissions are then still listed, but have no effect."""
    domains: tuple[str, ...] | None = None
    """The domains that are inside, if it is closed to outsiders. Other grants are listed, but have no effect."""
    is_chosen: bool = True
    """Whether the settings ask for the whole drive."""
    may_copy: bool = Field(default=True, exclude_if=bool)
    """Whether its viewers may copy its files. Each file says so too, but no log tells when that changes for all."""

    @property
    def restrictions(self) -> list[str]:
        return [MEMBERS_ONLY] * self.members_only + [INSIDERS_ONLY] * (self.domains is not None)


class Coverage(BaseModel):
    """The users, shared drives and folders that a source reads. It is stored in the cursor.

    Drive keeps a change log for each user and for each shared drive. A log's name is that user's address or that
    drive's id.
    """

    viewers: list[str]
    """The users whom we act as. Without delegation, that is only `OWN_ACCOUNT`."""
    without_drive: list[str] = []
    """The directory's users who are skipped, because Drive or its API is turned off for them."""
    roots: dict[str, str] = {}
    """The id of the My Drive of each viewer whose own drive is covered."""
    drives: dict[str, SharedDrive] = {}
    """Every shared drive that any viewer has joined, by id."""
    folders: dict[str, str] = {}
    """The log that covers each chosen folder."""

    @property
    def logs(self) -> list[str]:
        """The logs to read. The users' come first, since they tell of new drives."""
        logs = [*self.roots, *self.chosen_drives, *self.folders.values()]
        return sorted(dict.fromkeys(logs), key=lambda log: log in self.drives)

    @property
    def chosen_drives(self) -> list[str]:
        return [drive for drive, facts in self.drives.items() if facts.is_chosen]

    @property
    def fingerprints(self) -> dict[str, object]:
        """For each log, all that decides what we see of its shared drive. A user's log has None."""
        return {log: (drive := self.drives.get(log)) and drive.model_dump(exclude={"name"}) for log in self.logs}

    def viewer_of(self, log: str) -> str:
        """Return the user as whom a log is read."""
        return self.drives[log].member if log in self.drives else log

    def log_of(self, file: Json, viewer: str) -> str:
        """Return the one log that owns a file: its drive's, or else its owner's, or else the viewer's."""
        if file.get("driveId") in self.drives:
            return str(file["driveId"])
        return owner if (owner := owner_of(file)) and owner in self.roots else viewer


def restrictions_of(drive: Json) -> list[str]:
    """Return those of `RESTRICTIONS` that are turned on for a shared drive."""
    return [name for name in RESTRICTIONS if drive.get("restrictions", {}).get(name)]


def lets_viewers_copy(drive: Json) -> bool:
    restrictions = drive.get("restrictions", {})
    for_readers = restrictions.get("downloadRestriction", {}).get("restrictedForReaders")
    return not (for_readers or restrictions.get("copyRequiresWriterPermission"))


def parent_of(file: Json) -> str | None:
    return next(iter(file.get("parents", [])), None)


def owner_of(file: Json) -> str | None:
    return next((owner["emailAddress"].lower() for owner in file.get("owners", []) if "emailAddress" in owner), None)
