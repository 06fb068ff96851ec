"""Which parts of Drive a source covers, and through whose eyes it sees each."""

from pydantic import BaseModel

from connectors.google_drive.api.client import Json

MEMBERS_ONLY, INSIDERS_ONLY = RESTRICTIONS = "driveMembersOnly", "domainUsersOnly"


class SharedDrive(BaseModel, frozen=True):
    name: str
    member: str
    members_only: bool = False
    """Its files' own permissions are still listed, but give nobody access."""
    domains: tuple[str, ...] | None = None
    """If it is closed to outsiders: the domains that are inside. Other grants are still listed, but void."""
    is_chosen: bool = True

    @property
    def restrictions(self) -> list[str]:
        return [MEMBERS_ONLY] * self.members_only + [INSIDERS_ONLY] * (self.domains is not None)


class Coverage(BaseModel):
    """Drive keeps a change log for each user and each shared drive. We call a log by that user or that drive's id."""

    viewers: list[str]
    without_drive: list[str] = []
    """The directory's users who are skipped, because Drive or its API is turned off for them."""
    roots: dict[str, str] = {}
    """The id of the My Drive of each viewer whose own drive is covered."""
    drives: dict[str, SharedDrive] = {}
    """All that any viewer has joined."""
    folders: dict[str, str] = {}
    """The log that covers each chosen folder."""

    @property
    def logs(self) -> list[str]:
        """Users' first, since that is where we hear of new drives."""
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
        return self.drives[log].member if log in self.drives else log

    def log_of(self, file: Json, viewer: str) -> str:
        """The one log that answers for a file: its drive's, else its owner's, else that of whoever sees it."""
        if file.get("driveId") in self.drives:
            return str(file["driveId"])
        return owner if (owner := owner_of(file)) and owner in self.roots else viewer


def restrictions_of(drive: Json) -> list[str]:
    return [name for name in RESTRICTIONS if drive.get("restrictions", {}).get(name)]


def parent_of(file: Json) -> str | None:
    return next(iter(file.get("parents", [])), None)


def owner_of(file: Json) -> str | None:
    return next((owner["emailAddress"].lower() for owner in file.get("owners", []) if "emailAddress" in owner), None)
